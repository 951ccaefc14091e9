package dev.weft.core.buffer;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopClock;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One worker's direct buffers, in three sizes, within its share of {@code max-buffered-bytes}. Worker's thread only. */
public final class BufferPool {
    /** Spare bytes in every chunk, so that a frame header fits before a payload of a round size. */
    private static final int SPARE = 64;

    private static final int[] SIZES = {4 << 10, 32 << 10, 256 << 10};
    private static final long MOST_KEPT = 64L << 20;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final @Nullable Chunk[] free = new Chunk[SIZES.length];
    private final long limit;
    private final LoopClock clock;
    private final Consumer<WeftException> shed;
    private long inUse;
    private long kept;
    private long reserved;
    private long onHeap;
    private long retryAt;
    private volatile boolean tight;

    /** Makes a pool; when it is used up, {@code shed} may make room by {@link #reserve}, for what it is about to free. */
    public BufferPool(long limit, LoopClock clock, Consumer<WeftException> shed) {
        this.shed = shed;
        this.limit = limit;
        this.clock = clock;
    }

    /** Returns whether more than half is in use, so that connections should hold as little as they can. Any thread. */
    public boolean isTight() {
        return tight;
    }

    /**
     * Returns an empty chunk: the smallest that holds {@code wanted} bytes, or else the largest.
     *
     * @throws WeftException with {@link ErrorCode#LIMIT} if there is no memory for it
     */
    public Chunk take(long wanted) {
        int sizeClass = wanted <= SIZES[0] ? 0 : wanted <= SIZES[1] ? 1 : 2;
        while (sizeClass > 0 && inUse + SIZES[sizeClass] > limit + reserved) {
            sizeClass--;
        }
        int size = SIZES[sizeClass];
        if (inUse + size > limit + reserved) {
            makeRoom(size);
        }
        Chunk chunk = free[sizeClass];
        if (chunk == null) {
            dropIdleChunks(size);
            chunk = allocate(sizeClass);
        } else {
            free[sizeClass] = chunk.next;
            kept -= size;
            chunk.next = null;
            chunk.start = 0;
            chunk.end = 0;
        }
        inUse += size;
        updateTightness();
        return chunk;
    }

    /** Takes back a chunk, pooled or borrowed. */
    public void give(Chunk chunk) {
        if (chunk.isBorrowed()) {
            onHeap -= heapBytes(chunk);
        } else {
            int size = SIZES[chunk.sizeClass];
            inUse -= size;
            if (kept + size <= Math.min(MOST_KEPT, limit + reserved - inUse)) {
                kept += size;
                chunk.next = free[chunk.sizeClass];
                free[chunk.sizeClass] = chunk;
            }
        }
        updateTightness();
    }

    /** Returns a chunk over the whole of {@code bytes}. Heap memory counts towards {@link #isTight}. */
    public Chunk borrow(ByteBuffer bytes) {
        Chunk chunk = Chunk.borrow(bytes);
        onHeap += heapBytes(chunk);
        updateTightness();
        return chunk;
    }

    /** Raises the limit by what the reassembly budget has granted, or lowers it again by a negative amount. */
    public void reserve(long bytes) {
        reserved += bytes;
        updateTightness();
    }

    /** Leaves idle chunks of other sizes to the collector, until a new one fits within the limit. */
    private void dropIdleChunks(int size) {
        for (int sizeClass = SIZES.length - 1; sizeClass >= 0; sizeClass--) {
            for (Chunk idle; inUse + kept + size > limit + reserved && (idle = free[sizeClass]) != null; ) {
                free[sizeClass] = idle.next;
                kept -= SIZES[sizeClass];
            }
        }
    }

    private void makeRoom(int size) {
        WeftException cause = new WeftException(
                ErrorCode.LIMIT,
                "the worker's share of max-buffered-bytes, " + limit
                        + " bytes, is used up; raise that setting, or lower receive-window and send-buffer");
        shed.accept(cause);
        if (inUse + size > limit + reserved) {
            throw cause;
        }
    }

    private static int heapBytes(Chunk chunk) {
        return chunk.data.isDirect() ? 0 : chunk.data.capacity();
    }

    private void updateTightness() {
        boolean now = inUse + onHeap - reserved > limit / 2;
        if (now != tight) {
            tight = now;
        }
    }

    private Chunk allocate(int sizeClass) {
        String cause = "the JVM is out of direct memory; raise -XX:MaxDirectMemorySize or lower max-buffered-bytes";
        // A failing allocation collects garbage and sleeps for half a second, so it is not tried again at once.
        if (clock.now() < retryAt) {
            throw new WeftException(ErrorCode.LIMIT, cause);
        }
        try {
            return new Chunk(ByteBuffer.allocateDirect(SIZES[sizeClass] + SPARE), sizeClass);
        } catch (OutOfMemoryError e) {
            retryAt = clock.now() + RETRY_NANOS;
            throw new WeftException(ErrorCode.LIMIT, cause, e);
        }
    }
}
