package dev.weft.core.session;

import dev.weft.core.memory.SendBudget;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * The memory for a session's copies of large requests and replies. It is a share of its own, so that they never hold up
 * small ones. Any thread; virtual threads wait without their carrier.
 */
final class PayloadBudget {
    /** Memory that other connections give back is noticed within this time. */
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Semaphore news = new Semaphore(0);
    private final AtomicInteger waiters = new AtomicInteger();
    private final SendBudget.Share share;
    private final Runnable wake;

    PayloadBudget(SendBudget budget, Runnable wake) {
        this.share = budget.newShare(this::signal);
        this.wake = wake;
    }

    boolean hasWaiters() {
        return waiters.get() > 0;
    }

    /** Charges {@code cost} once there is room, or returns false after the time or when it is no longer wanted. */
    boolean await(long cost, long waitNanos, BooleanSupplier isWanted) throws InterruptedException {
        if (tryCharge(cost)) {
            return true;
        }
        long began = System.nanoTime();
        waiters.incrementAndGet();
        try {
            // Only a session that is at work learns whether its peer reads.
            wake.run();
            while (!tryCharge(cost)) {
                long left = waitNanos - (System.nanoTime() - began);
                if (left <= 0 || !isWanted.getAsBoolean()) {
                    return false;
                }
                share.awaitTurn(cost);
                var unused = news.tryAcquire(Math.min(left, LOOK_NANOS), TimeUnit.NANOSECONDS);
            }
            return true;
        } finally {
            waiters.decrementAndGet();
            signal();
        }
    }

    /** Charges {@code cost} for a thread that cannot wait, or returns false at the node's ceiling. */
    boolean overdraw(long cost) {
        if (tryCharge(cost)) {
            return true;
        }
        boolean may = share.overdraw(cost);
        if (may) {
            share.charge(cost);
        }
        return may;
    }

    /** Charges {@code cost} whatever the room; a negative amount gives it back. */
    void charge(long cost) {
        share.charge(cost);
        if (cost < 0) {
            signal();
        }
    }

    void setPeerReading(boolean reading) {
        if (reading != share.isPeerReading()) {
            share.setPeerReading(reading);
            signal();
        }
    }

    /** Returns whether it needs another tick. */
    boolean tick(long bytesToKeepSpeed) {
        return share.tick(bytesToKeepSpeed) || hasWaiters();
    }

    void close() {
        share.close();
        signal();
    }

    private boolean tryCharge(long cost) {
        long leased = share.lease(cost);
        if (leased > cost) {
            share.charge(cost - leased);
        }
        if (leased > 0) {
            share.forgive();
        }
        return leased > 0;
    }

    private void signal() {
        if (hasWaiters() && news.availablePermits() == 0) {
            news.release();
        }
    }
}
