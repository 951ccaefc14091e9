package dev.weft.netty;

import io.netty.util.internal.PlatformDependent;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the Netty buffers that one loop holds for one direction. They lie outside {@code max-buffered-bytes}, and on a
 * socket those bytes would be the kernel's, so all loops together get a small part of the JVM's memory. That loop only.
 */
final class Allowance {
    private static final long MOST_BYTES_OF_A_LOOP = 16 << 20;
    private static final long MOST_BYTES_OF_ALL_LOOPS =
            Math.min(Runtime.getRuntime().maxMemory(), PlatformDependent.maxDirectMemory()) / 16;
    private static final AtomicInteger LOOPS = new AtomicInteger();

    private long bytes;

    /** Says that a loop has been made, with 1, or destroyed, with -1. Any thread. */
    static void countLoops(int change) {
        LOOPS.addAndGet(change);
    }

    void add(long change) {
        bytes += change;
    }

    boolean hasRoom() {
        return isWithinLimit(bytes);
    }

    boolean isUnderHalfUsed() {
        return isWithinLimit(2 * bytes);
    }

    private static boolean isWithinLimit(long amount) {
        return amount < MOST_BYTES_OF_A_LOOP && amount * LOOPS.get() < MOST_BYTES_OF_ALL_LOOPS;
    }
}
