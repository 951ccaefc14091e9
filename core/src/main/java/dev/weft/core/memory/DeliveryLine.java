package dev.weft.core.memory;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** The connections whose next message waits until overdrafts have been paid back. Used under the budget's lock. */
final class DeliveryLine {
    /** A turn that is not used in this time, because its worker is busy, no longer holds up the line. */
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private static final long FIRST_TRICKLE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int MOST_DOUBLINGS = 10;

    private final Set<Runnable> waiting = new LinkedHashSet<>();
    private final Set<Runnable> called = new LinkedHashSet<>();
    private final LongSupplier clock;
    private long calledAt;
    private long trickledAt;

    DeliveryLine(LongSupplier clock) {
        this.clock = clock;
        this.trickledAt = clock.getAsLong();
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Returns whether it is this one's turn. If not, it is in the line, and will be run when its turn comes. */
    boolean enter(Runnable connection, boolean hasRoom) {
        if (called.contains(connection) || (hasRoom && waiting.isEmpty())) {
            return true;
        }
        waiting.add(connection);
        return false;
    }

    void leave(Runnable connection) {
        waiting.remove(connection);
        called.remove(connection);
    }

    /** Calls the next one, unless the last has yet to show what its message costs. */
    void callNext() {
        if (!waiting.isEmpty() && (called.isEmpty() || clock.getAsLong() - calledAt >= TURN_NANOS)) {
            Runnable next = waiting.iterator().next();
            called.add(next);
            waiting.remove(next);
            calledAt = clock.getAsLong();
            next.run();
        }
    }

    /**
     * Returns whether one message from a peer that does not read may pass, ever more rarely as {@code eighthsOver} grows.
     * That peer may be waiting for this node to read, so they cannot be stopped altogether.
     */
    boolean trickles(long eighthsOver) {
        boolean due = clock.getAsLong() - trickledAt >= FIRST_TRICKLE_NANOS << Math.min(eighthsOver, MOST_DOUBLINGS);
        if (due) {
            trickledAt = clock.getAsLong();
        }
        return due;
    }
}
