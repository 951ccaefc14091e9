package dev.weft.netty;

import dev.weft.Worker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.time.Duration;
import java.util.ArrayDeque;

/**
 * Keeps one loop's parcel buffers between uses. Acknowledgements free them in bursts, and a pool that empties gives its
 * chunks up, only to make and zero new ones for the next burst. That loop only.
 */
final class Spares {
    /** A buffer that lies unused for this long goes back to its allocator. */
    private static final Duration IDLE = Duration.ofMillis(500);

    /** A stack, since the buffer that was used last may still be in the processor's cache. */
    private final ArrayDeque<ByteBuf> free = new ArrayDeque<>();

    private final Worker worker;
    private final Allowance allowance;
    /** How many have not been taken since the last trim. */
    private int unused;

    private boolean isTrimDue;
    private boolean isClosed;

    /** What it keeps counts against {@code allowance}. */
    Spares(Worker worker, Allowance allowance) {
        this.worker = worker;
        this.allowance = allowance;
    }

    /** Returns an empty buffer with room for the largest message. */
    ByteBuf take(ByteBufAllocator allocator) {
        if (!free.isEmpty()) {
            ByteBuf spare = forget(free.pop());
            if (allocator.equals(spare.alloc())) {
                return spare;
            }
            spare.release();
        }
        return allocator.directBuffer(Outbox.LARGEST_MESSAGE_BYTES, Outbox.LARGEST_MESSAGE_BYTES);
    }

    /** Takes over a buffer that {@link #take} gave out. */
    void giveBack(ByteBuf buffer) {
        if (isClosed) {
            buffer.release();
            return;
        }
        free.push(buffer.clear());
        allowance.add(buffer.capacity());
        trimLater();
    }

    /** Releases the buffer that has lain longest, and returns whether there was one. */
    boolean releaseOne() {
        if (free.isEmpty()) {
            return false;
        }
        forget(free.removeLast()).release();
        return true;
    }

    /** Releases all, and from now on whatever comes back. */
    void close() {
        isClosed = true;
        while (!free.isEmpty()) {
            releaseOne();
        }
    }

    private ByteBuf forget(ByteBuf spare) {
        allowance.add(-spare.capacity());
        unused = Math.min(unused, free.size());
        return spare;
    }

    private void trimLater() {
        if (!isTrimDue && !free.isEmpty()) {
            isTrimDue = true;
            unused = free.size();
            worker.schedule(this::trim, IDLE);
        }
    }

    private void trim() {
        isTrimDue = false;
        for (int count = unused; count > 0; count--) {
            releaseOne();
        }
        trimLater();
    }
}
