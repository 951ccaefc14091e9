package dev.weft.core.memory;

import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/**
 * Shares the memory for incoming messages between a node's connections. Any thread.
 *
 * <p>A connection that is being read <em>claims</em> room for the whole of its next message, and waits its turn if there
 * is none. All else is <em>parked</em>: what a paused connection holds, and what comes before its turn. Parking is refused
 * rather than awaited, and never keeps a claim from being granted.
 */
public final class ReceiveBudget {
    private static final int SMALLEST_SHARE = BufferPool.footprint(0);
    /** What a connection that is being read can always park: some descriptors, and small messages between them. */
    private static final int READING_FLOOR = 8 << 10;

    private static final int ALWAYS_SMALL = BufferPool.footprint(64 << 10);

    private final LongSupplier limit;
    /** From the smallest messages to the largest, so that a small one never waits behind a large one. */
    private final SizeClass[] classes = {new SizeClass(), new SizeClass(), new SizeClass(), new SizeClass()};

    private final SizeClass inline = classes[0];
    private final SizeClass small = classes[1];
    private final SizeClass large = classes[2];
    private final SizeClass oversize = classes[3];
    private long parked;
    private volatile long retained;
    private int parkers;
    private long tickets;
    private volatile boolean contended;

    ReceiveBudget(LongSupplier limit) {
        this.limit = limit;
    }

    /** Returns a connection's account. {@code onGranted} runs under a lock, on any thread, and should only hand over. */
    public Account newAccount(Runnable onGranted) {
        return new Account(onGranted);
    }

    /** Counts what the application keeps, whether or not there is room; a negative amount gives it back. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    public synchronized void retain(long bytes) {
        retained += bytes;
        grantInTurn();
    }

    boolean isMuchRetained() {
        return retained > 0 && retained >= limit.getAsLong() / 2;
    }

    synchronized long used() {
        return claimed() + parked;
    }

    /** Returns what cannot be taken back to make room for parking. */
    private long claimed() {
        return inline.granted + small.granted + large.granted + oversize.granted + retained;
    }

    private SizeClass classOf(long bytes, boolean isTransfer) {
        long most = limit.getAsLong();
        return !isTransfer
                ? inline
                : bytes <= Math.max(ALWAYS_SMALL, most / 32) ? small : bytes <= most / 4 ? large : oversize;
    }

    /** Each class can always have one message, so that none waits for what another holds. */
    private boolean fits(Account account) {
        SizeClass own = account.sizeClass;
        long eighth = limit.getAsLong() / 8;
        long total = claimed() + parked + account.claimed;
        if (own == inline || own == small) {
            return own.granted == 0
                    || total <= 7 * eighth
                    || inline.granted + small.granted + account.claimed <= eighth;
        }
        return own.granted == 0 || total <= 6 * eighth;
    }

    private static void grant(Account account) {
        account.state = Claim.GRANTED;
        account.sizeClass.granted += account.claimed;
    }

    private void grantInTurn() {
        if (!contended) {
            return;
        }
        boolean anyLeft = false;
        for (SizeClass sizeClass : classes) {
            while (!sizeClass.line.isEmpty() && fits(sizeClass.line.first())) {
                Account next = Objects.requireNonNull(sizeClass.line.pollFirst());
                grant(next);
                next.onGranted.run();
            }
            anyLeft |= !sizeClass.line.isEmpty();
        }
        contended = anyLeft;
    }

    private static final class SizeClass {
        final NavigableSet<Account> line = new TreeSet<>(Comparator.comparingLong(account -> account.ticket));
        long granted;
    }

    private enum Claim {
        NONE,
        WAITING,
        GRANTED
    }

    /** What one connection holds: at most one claim, and any parked bytes. Used on that connection's worker. */
    public final class Account {
        private final Runnable onGranted;
        private volatile Claim state = Claim.NONE;
        private long claimed;
        private boolean isTransfer;
        private SizeClass sizeClass = inline;
        /** Its place in the line; 0 if it has none. */
        private long ticket;

        private long ownParked;
        private boolean isReading = true;

        private Account(Runnable onGranted) {
            this.onGranted = onGranted;
        }

        /** Returns whether some connection waits, so that memory which is not being put to use should be given up. */
        public boolean isContended() {
            return contended;
        }

        public boolean hasClaim() {
            return state != Claim.NONE;
        }

        public boolean isWaiting() {
            return state == Claim.WAITING;
        }

        /** Claims room for the next message, unless that has been done, and returns whether it is granted. */
        public boolean claim(long bytes, boolean transfer) {
            if (state != Claim.NONE && bytes == claimed && transfer == isTransfer) {
                return state == Claim.GRANTED;
            }
            synchronized (ReceiveBudget.this) {
                withdraw();
                claimed = bytes;
                isTransfer = transfer;
                sizeClass = classOf(bytes, transfer);
                if (sizeClass.line.isEmpty() && fits(this)) {
                    grant(this);
                } else {
                    ticket = ticket == 0 ? ++tickets : ticket;
                    sizeClass.line.add(this);
                    state = Claim.WAITING;
                    contended = true;
                    grantInTurn();
                }
                return state == Claim.GRANTED;
            }
        }

        /** Gives up the claim, if any. The next one starts at the end of the line. */
        public void release() {
            withdraw();
            ticket = 0;
        }

        /** Gives up the claim, if any, but keeps the place in the line for the next. */
        public void withdraw() {
            if (state != Claim.NONE) {
                synchronized (ReceiveBudget.this) {
                    if (state == Claim.GRANTED) {
                        sizeClass.granted -= claimed;
                    } else {
                        sizeClass.line.remove(this);
                    }
                    state = Claim.NONE;
                    grantInTurn();
                }
            }
        }

        /** Turns the granted claim into parked bytes, and returns whether there was room for that. */
        public boolean parkClaim() {
            boolean done = tryPark(claimed);
            if (done) {
                release();
            }
            return done;
        }

        /** Says whether the application is reading, so that what is parked will soon be delivered. */
        public void setReading(boolean reading) {
            isReading = reading;
        }

        public boolean tryPark(long bytes) {
            synchronized (ReceiveBudget.this) {
                long eighth = limit.getAsLong() / 8;
                long most = contended ? eighth : Math.max(eighth, Math.min(4 * eighth, 6 * eighth - claimed()));
                // Paused connections cannot reach the last of the memory, which keeps the others' pipelines going.
                long free = Math.max(most - parked, isReading ? 7 * eighth + eighth / 4 - claimed() - parked : 0);
                long share = bytes > free ? 0 : Math.max(SMALLEST_SHARE, (free + ownParked) / (2L * parkers + 2));
                if (ownParked + bytes > Math.max(share, isReading ? READING_FLOOR : 0)) {
                    return false;
                }
                park(bytes);
                return true;
            }
        }

        public void unpark(long bytes) {
            synchronized (ReceiveBudget.this) {
                park(-bytes);
                grantInTurn();
            }
        }

        /** Gives back everything. */
        public void close() {
            release();
            unpark(ownParked);
        }

        private void park(long bytes) {
            parkers += Boolean.compare(ownParked + bytes > SMALLEST_SHARE, ownParked > SMALLEST_SHARE);
            ownParked += bytes;
            parked += bytes;
        }
    }
}
