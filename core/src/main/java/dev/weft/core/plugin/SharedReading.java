package dev.weft.core.plugin;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The latest reading of some part of the host. It serves everyone who asked before it began, so a burst of connects
 * shares a few readings and none of them misses a change that came before it. Any thread.
 */
final class SharedReading<T> {
    private @Nullable T latest;
    private long beganNanos;

    /** Returns a reading that began after {@code askedNanos}, a value of {@link System#nanoTime}. */
    synchronized T after(long askedNanos, Supplier<T> read) {
        if (latest == null || beganNanos - askedNanos <= 0) {
            long now = System.nanoTime();
            latest = read.get();
            beganNanos = now;
        }
        return latest;
    }
}
