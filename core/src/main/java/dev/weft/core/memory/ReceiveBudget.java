package dev.weft.core.memory;

import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/**
 * Shares the memory for incoming messages between a node's connections. Any thread.
 *
 * <p>A connection that is being read <em>claims</em> room for the whole of its next message, and waits its turn if there
 * is none. All else is <em>parked</em>: what a paused connection holds, and what comes before its turn. Parking is refused
 * rather than awaited, and never keeps a claim from being granted.
 */
public final class ReceiveBudget {
    private static final int SMALLEST_SHARE = BufferPool.footprint(0);
    private static final int ALWAYS_SMALL = BufferPool.footprint(64 << 10);

    private final LongSupplier limit;
    private final LongUnaryOperator pace;
    private final LongSupplier clock;
    // A line for each class of claim, so that a small message never waits behind a large one.
    private final List<NavigableSet<Account>> lines = Stream.<NavigableSet<Account>>generate(
                    () -> new TreeSet<Account>(Comparator.comparingLong(account -> account.ticket)))
            .limit(3)
            .toList();
    private final NavigableSet<Account> inlineLine = lines.get(0);
    private final NavigableSet<Account> smallLine = lines.get(1);
    private final NavigableSet<Account> largeLine = lines.get(2);
    private long small;
    private long large;
    private long parked;
    private int parkers;
    private long tickets;
    private long lastPacedAt;
    private long lastPacedBytes;
    private volatile boolean contended;

    /** Makes a budget; {@code pace} gives the nanoseconds that must pass after a transfer of some size is granted. */
    ReceiveBudget(LongSupplier limit, LongUnaryOperator pace, LongSupplier clock) {
        this.limit = limit;
        this.pace = pace;
        this.clock = clock;
    }

    /** Returns a connection's account. {@code onGranted} runs under a lock, on any thread, and should only hand over. */
    public Account newAccount(Runnable onGranted) {
        return new Account(onGranted);
    }

    synchronized long used() {
        return small + large + parked;
    }

    private boolean fits(Account account) {
        long eighth = limit.getAsLong() / 8;
        long total = used() + account.claimed;
        if (account.isTransfer) {
            long pause = pace.applyAsLong(lastPacedBytes);
            if (pause > 0 && clock.getAsLong() - lastPacedAt < pause) {
                return false;
            }
        }
        return account.isLarge
                ? total <= 6 * eighth || large == 0
                : total <= 7 * eighth || small + account.claimed <= eighth || small == 0;
    }

    private void grant(Account account) {
        account.state = Claim.GRANTED;
        count(account, account.claimed);
        if (account.isTransfer) {
            lastPacedAt = clock.getAsLong();
            lastPacedBytes = account.claimed;
        }
    }

    private void count(Account account, long bytes) {
        if (account.isLarge) {
            large += bytes;
        } else {
            small += bytes;
        }
    }

    private void grantInTurn() {
        if (!contended) {
            return;
        }
        boolean anyLeft = false;
        for (int i = 0; i < lines.size(); i++) {
            NavigableSet<Account> line = lines.get(i);
            while (!line.isEmpty() && fits(line.first())) {
                Account next = line.pollFirst();
                grant(next);
                next.onGranted.run();
            }
            anyLeft |= !line.isEmpty();
        }
        contended = anyLeft;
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
        private boolean isLarge;
        /** Its place in the line; 0 if it has none. */
        private long ticket;

        private long ownParked;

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
                isLarge = bytes > Math.max(ALWAYS_SMALL, limit.getAsLong() / 32);
                if (line().isEmpty() && fits(this)) {
                    grant(this);
                } else {
                    ticket = ticket == 0 ? ++tickets : ticket;
                    line().add(this);
                    state = Claim.WAITING;
                    contended = true;
                    grantInTurn();
                }
                return state == Claim.GRANTED;
            }
        }

        /** Lets time have its effect on the claims that wait. */
        public void review() {
            synchronized (ReceiveBudget.this) {
                grantInTurn();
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
                        count(this, -claimed);
                    } else {
                        line().remove(this);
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

        public boolean tryPark(long bytes) {
            synchronized (ReceiveBudget.this) {
                long eighth = limit.getAsLong() / 8;
                long most = contended ? eighth : Math.max(eighth, Math.min(4 * eighth, 6 * eighth - small - large));
                long free = most - parked;
                if (bytes > free
                        || ownParked + bytes > Math.max(SMALLEST_SHARE, (free + ownParked) / (2L * parkers + 2))) {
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

        private NavigableSet<Account> line() {
            return isLarge ? largeLine : isTransfer ? smallLine : inlineLine;
        }
    }
}
