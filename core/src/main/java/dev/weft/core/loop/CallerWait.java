package dev.weft.core.loop;

import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets a thread that waits for one of a worker's futures spin before it parks, while that pays. Only one thread spins
 * for each worker, however many wait. Any thread.
 */
final class CallerWait {
    private final AtomicBoolean isTaken = new AtomicBoolean();
    private final SpinPolicy policy;

    CallerWait(long spinNanos) {
        this.policy = new SpinPolicy(spinNanos);
    }

    /** Returns when {@code future} is done or the caller should park, and at the latest after {@code timeoutNanos}. */
    void spin(Future<?> future, long began, long timeoutNanos) {
        if (!take()) {
            return;
        }
        try {
            if (!policy.spins()) {
                return;
            }
            policy.begin(began);
            while (!future.isDone()) {
                long now = System.nanoTime();
                if (!policy.continues(now)
                        || now - began >= timeoutNanos
                        || Thread.currentThread().isInterrupted()) {
                    return;
                }
                Thread.onSpinWait();
            }
            policy.found(System.nanoTime());
        } finally {
            isTaken.setRelease(false);
        }
    }

    /** Notes the end of a wait that {@link #spin} began. */
    void ended(long began) {
        if (take()) {
            long now = System.nanoTime();
            policy.slept(now - began, now);
            isTaken.setRelease(false);
        }
    }

    private boolean take() {
        return !isTaken.get() && isTaken.compareAndSet(false, true);
    }
}
