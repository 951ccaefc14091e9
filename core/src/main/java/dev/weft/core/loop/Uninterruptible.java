package dev.weft.core.loop;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** For the bounded waits of calls such as {@code listen} and {@code close}, which must do their job on any thread. */
public final class Uninterruptible {
    private Uninterruptible() {}

    /** Like {@link Future#get(long, TimeUnit)}, but an interrupt does not end the wait. Its flag stays set. */
    public static <T> T get(Future<T> future, long timeoutNanos) throws ExecutionException, TimeoutException {
        long deadline = System.nanoTime() + timeoutNanos;
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return future.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
