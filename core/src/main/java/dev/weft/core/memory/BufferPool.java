package dev.weft.core.memory;

import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A node's direct buffers, in a few sizes. It refuses nothing: callers ask their budget first. Any thread. */
public final class BufferPool {
    /** Spare bytes in every chunk, so that frame headers fit before a payload of a round size. */
    public static final int HEADROOM = 256;

    public static final int LARGEST = 256 << 10;

    private static final int[] SIZES = {4 << 10, 32 << 10, 64 << 10, 128 << 10, LARGEST};
    private static final int LINE = 64;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final @Nullable Chunk[] free = new Chunk[SIZES.length];
    private final LongSupplier limit;
    private final long mostIdle;
    private long inUse;
    private long idle;
    private volatile long retryAt = System.nanoTime();

    /** Makes a pool that keeps idle chunks only while all its chunks together fit in {@code limit}. */
    BufferPool(LongSupplier limit, long mostIdle) {
        this.limit = limit;
        this.mostIdle = mostIdle;
    }

    /** Returns the {@link Chunk#footprint} of what {@link #take} would give. */
    public static int footprint(long wanted) {
        return SIZES[sizeClass(wanted)] + HEADROOM;
    }

    /** Returns an empty chunk: the smallest that holds {@code wanted} bytes and the headroom, or else the largest. */
    public Chunk take(long wanted) {
        int sizeClass = sizeClass(wanted);
        Chunk chunk = takeIdle(sizeClass);
        if (chunk == null) {
            chunk = new Chunk(allocate(SIZES[sizeClass] + HEADROOM), sizeClass);
            count(chunk);
        }
        chunk.next = null;
        chunk.start = 0;
        chunk.end = 0;
        return chunk;
    }

    /** Takes back a chunk from {@link #take}. */
    public synchronized void give(Chunk chunk) {
        int size = chunk.footprint();
        inUse -= size;
        if (chunk.data.isDirect() && idle + size <= Math.min(mostIdle, limit.getAsLong() - inUse)) {
            idle += size;
            chunk.next = free[chunk.sizeClass];
            free[chunk.sizeClass] = chunk;
        }
    }

    /** Leaves a chunk from {@link #take} to the collector. */
    synchronized void forget(Chunk chunk) {
        inUse -= chunk.footprint();
    }

    private synchronized @Nullable Chunk takeIdle(int sizeClass) {
        Chunk chunk = free[sizeClass];
        if (chunk != null) {
            free[sizeClass] = chunk.next;
            idle -= chunk.footprint();
            inUse += chunk.footprint();
        }
        return chunk;
    }

    /** Counts a new chunk, and leaves idle ones of other sizes to the collector until it fits. */
    private synchronized void count(Chunk added) {
        inUse += added.footprint();
        for (int sizeClass = SIZES.length - 1; sizeClass >= 0; sizeClass--) {
            for (Chunk chunk; inUse + idle > limit.getAsLong() && (chunk = free[sizeClass]) != null; ) {
                free[sizeClass] = chunk.next;
                idle -= chunk.footprint();
            }
        }
    }

    private static int sizeClass(long wanted) {
        int sizeClass = 0;
        while (sizeClass < SIZES.length - 1 && SIZES[sizeClass] < wanted) {
            sizeClass++;
        }
        return sizeClass;
    }

    /** The application may have used up the JVM's direct memory. The heap is slower, but keeps connections going. */
    private ByteBuffer allocate(int capacity) {
        // A failing allocation collects garbage and sleeps for half a second, so it is not tried again at once.
        if (System.nanoTime() - retryAt >= 0) {
            try {
                // Copies, the kernel's too, are fastest between aligned addresses.
                return ByteBuffer.allocateDirect(capacity + 2 * LINE)
                        .alignedSlice(LINE)
                        .slice(0, capacity);
            } catch (OutOfMemoryError e) {
                retryAt = System.nanoTime() + RETRY_NANOS;
            }
        }
        return ByteBuffer.allocate(capacity);
    }
}
