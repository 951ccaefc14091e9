package dev.weft.core.memory;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Shares the memory for accepted messages between a node's connections. Such memory comes back only when a peer
 * acknowledges it, so shares shrink smoothly as it fills, and an eighth is always open to connections whose peers are
 * reading. Any thread.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Writes are under the lock; only reads are not.
public final class SendBudget {
    /** What any connection may hold, so that small messages never wait for memory. */
    public static final int FLOOR = 8 << 10;

    /** What a connection may overdraw before it counts as ignoring back-pressure. */
    private static final int FORGIVEN = 64 << 10;

    private static final int LEASE = 32 << 10;
    /** The largest copy that is still made while stalled peers hold all that the node may. */
    private static final long LARGEST_PAST_CEILING = BufferPool.footprint(BufferPool.LARGEST) + 1024L;

    private final LongSupplier limit;
    private final Set<Share> line = new LinkedHashSet<>();
    private final DeliveryLine deliveries;
    private volatile long used;
    /** The part of {@link #used} that is held for peers that are paused or silent. */
    private volatile long stuck;
    /** The part of {@link #used} that is held by connections that ignore back-pressure. */
    private long flooded;

    private long floodedToReaders;

    private volatile long largestCharge;
    private volatile int holders;
    private volatile boolean contended;
    private volatile boolean gated;

    SendBudget(LongSupplier limit, LongSupplier clock) {
        this.deliveries = new DeliveryLine(clock);
        this.limit = limit;
    }

    /** Returns a connection's share. {@code onTurn} runs under a lock, on any thread, and should only hand over. */
    public Share newShare(Runnable onTurn) {
        return new Share(onTurn);
    }

    /** Returns what overdrafts may bring the node's total to. */
    public long ceiling() {
        return 2 * limit.getAsLong();
    }

    public long used() {
        return used;
    }

    /** Returns what is held beyond one message, without what connections that ignore back-pressure hold. */
    private long owed() {
        return used - flooded - largestCharge;
    }

    /** Returns the part of {@link #owed} that acknowledgements will soon bring back. */
    private long owedToReaders() {
        return used - stuck - floodedToReaders - largestCharge;
    }

    private long free(boolean forReadingPeer) {
        long most = limit.getAsLong();
        return forReadingPeer ? Math.max(most - used, most / 8 - (used - stuck)) : most - most / 8 - used;
    }

    private synchronized void grantTurns() {
        while (!line.isEmpty() && free(true) > 0) {
            Share next = line.iterator().next();
            line.remove(next);
            next.turn = next.wanted;
            next.isTurnOld = false;
            next.count(next.wanted);
            next.onTurn.run();
        }
        contended = !line.isEmpty();
        if (owedToReaders() < limit.getAsLong()) {
            deliveries.callNext();
        }
        boolean nowGated = owed() >= limit.getAsLong() || !deliveries.isEmpty();
        if (nowGated != gated) {
            gated = nowGated;
        }
    }

    /** What one connection holds. */
    public final class Share {
        private final Runnable onTurn;
        private volatile long held;
        /** Memory that was set aside when its turn came, and is part of {@link #held} until a send uses it. */
        private volatile long turn;

        private volatile long earned;
        private volatile boolean isPeerReading;
        private boolean isTurnOld;
        private boolean floods;
        private long wanted;
        private volatile long overdrawn;

        private Share(Runnable onTurn) {
            this.onTurn = onTurn;
        }

        /** Returns 0 if a message of this cost must wait. Else it may go, and the result is the room before it. */
        public long room(long cost) {
            long free = contended || isBarred(cost) ? 0 : free(isPeerReading);
            // About free / (2 * holders + 2), without a division on the way of every reply.
            long fair = free >> (Integer.SIZE + 1 - Integer.numberOfLeadingZeros(holders));
            long allowance = free <= 0 ? 0 : Math.max(FLOOR, Math.max(fair, Math.min(free / 4, earned)));
            long room = Math.max(allowance - held, turn);
            return room > 0 ? room : held + cost <= FLOOR ? 1 : 0;
        }

        /** Returns whether a copy of this size must wait for peers that have stalled, one after another, with theirs. */
        public boolean isBarred(long cost) {
            return cost > LARGEST_PAST_CEILING && stuck - largestCharge >= ceiling();
        }

        /** Returns whether {@link #mayDeliver} must be asked before each message. */
        public boolean isGated() {
            return gated;
        }

        /**
         * Returns whether the connection's handler may have its next message. If not, it should ask again on each tick and
         * whenever it is woken, and call {@link #endDelivery} once it has gone on.
         *
         * @param mayAnswer false if the last message caused no large answer
         */
        public boolean mayDeliver(boolean mayAnswer) {
            synchronized (SendBudget.this) {
                long most = limit.getAsLong();
                if (!isPeerReading) {
                    return !mayAnswer || owed() < most || deliveries.trickles(8 * (owed() - most) / most);
                }
                boolean may =
                        (!mayAnswer && owedToReaders() < ceiling()) || deliveries.enter(onTurn, owedToReaders() < most);
                grantTurns();
                return may;
            }
        }

        public void endDelivery() {
            synchronized (SendBudget.this) {
                deliveries.leave(onTurn);
                grantTurns();
            }
        }

        /** Charges at least {@code cost} if there is room, and returns how much; else 0. */
        public long lease(long cost) {
            synchronized (SendBudget.this) {
                long room = room(cost);
                long amount = room == 0 ? 0 : Math.max(cost, Math.min(room, LEASE));
                charge(amount);
                return amount;
            }
        }

        /** Counts memory whether or not there is room; a negative amount gives it back. */
        public void charge(long bytes) {
            synchronized (SendBudget.this) {
                largestCharge = Math.max(largestCharge, bytes);
                count(bytes);
                if (bytes > 0) {
                    endTurn();
                }
                grantTurns();
            }
        }

        /** Notes a message that goes although there is no room, or returns false if that has gone on for too long. */
        public boolean overdraw(long cost) {
            synchronized (SendBudget.this) {
                setFloods(overdrawn > FORGIVEN);
                overdrawn += cost;
                return !floods || used < ceiling();
            }
        }

        /** Says that the connection has room again, so that earlier overdrafts no longer count against it. */
        public void forgive() {
            if (overdrawn > 0) {
                synchronized (SendBudget.this) {
                    overdrawn = 0;
                    setFloods(false);
                }
            }
        }

        /** Joins the line for memory, unless acknowledgements will bring some back or the peer would not take more. */
        public void awaitTurn(long cost) {
            synchronized (SendBudget.this) {
                if (held < FLOOR && isPeerReading && turn == 0 && !isBarred(cost)) {
                    wanted = Math.max(cost, FLOOR);
                    line.add(this);
                }
                grantTurns();
            }
        }

        public boolean isPeerReading() {
            return isPeerReading;
        }

        public void setPeerReading(boolean reading) {
            if (reading != isPeerReading) {
                synchronized (SendBudget.this) {
                    isPeerReading = reading;
                    stuck += reading ? -held : held;
                    floodedToReaders += !floods ? 0 : reading ? held : -held;
                    if (!reading) {
                        line.remove(this);
                        deliveries.leave(onTurn);
                    }
                    grantTurns();
                }
            }
        }

        /**
         * Takes what the connection needs to keep its present speed, and ends a turn that has gone unused since the last
         * tick. Returns whether it needs another.
         */
        public boolean tick(long bytesToKeepSpeed) {
            earned = bytesToKeepSpeed;
            if (turn > 0) {
                synchronized (SendBudget.this) {
                    if (isTurnOld) {
                        endTurn();
                        grantTurns();
                    }
                    isTurnOld = true;
                }
            }
            return turn > 0;
        }

        /** Leaves the line for good. What was charged is still the caller's to give back. */
        public void close() {
            synchronized (SendBudget.this) {
                setPeerReading(false);
                endTurn();
                grantTurns();
            }
        }

        private void endTurn() {
            count(-turn);
            turn = 0;
        }

        private void setFloods(boolean now) {
            if (now != floods) {
                floods = now;
                flooded += now ? held : -held;
                floodedToReaders += !isPeerReading ? 0 : now ? held : -held;
            }
        }

        private void count(long bytes) {
            holders += Boolean.compare(held + bytes > FLOOR, held > FLOOR);
            held += bytes;
            used += bytes;
            stuck += isPeerReading ? 0 : bytes;
            flooded += floods ? bytes : 0;
            floodedToReaders += floods && isPeerReading ? bytes : 0;
        }
    }
}
