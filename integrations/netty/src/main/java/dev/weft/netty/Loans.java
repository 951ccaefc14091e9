package dev.weft.netty;

import dev.weft.Connection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The buffers that one event loop has lent to its connections, until their peers hold the bytes. That loop only. */
final class Loans {
    /** Below this, a copy costs less than a loan and its acknowledgement. */
    static final int SMALLEST_BYTES = 96 * 1024;

    /** Past it, writes are copied, and so count in {@code max-buffered-bytes}. */
    private final Allowance allowance = new Allowance();

    private @Nullable ByteBuf spare;

    /**
     * Returns whether a written buffer is worth lending, and nobody can change it after its write has completed: it is
     * a pool's own memory, and the write holds the only reference.
     */
    static boolean canBeLent(ByteBuf buffer) {
        return buffer.readableBytes() >= Math.max(SMALLEST_BYTES, buffer.capacity() / 2)
                && buffer.refCnt() == 1
                && buffer.unwrap() == null
                && !(buffer instanceof CompositeByteBuf)
                && buffer.isDirect()
                && buffer.alloc().isDirectBufferPooled();
    }

    /** Returns an empty buffer with room for the largest message, for {@link #returnSpare}. */
    ByteBuf takeSpare(ByteBufAllocator allocator) {
        ByteBuf taken = spare;
        spare = null;
        return taken != null
                ? taken
                : allocator.directBuffer(Outbox.LARGEST_MESSAGE_BYTES, Outbox.LARGEST_MESSAGE_BYTES);
    }

    /** Keeps the buffer for the next taker, unless it has been lent. */
    void returnSpare(ByteBuf buffer) {
        if (spare == null && buffer.refCnt() == 1) {
            spare = buffer.clear();
        } else {
            buffer.release();
        }
    }

    void releaseSpare() {
        if (spare != null) {
            spare.release();
            spare = null;
        }
    }

    boolean hasRoom() {
        return allowance.hasRoom();
    }

    /** Sends part of {@code buffer} as one message on a writable connection, and keeps {@code pinned} of its bytes meanwhile. */
    void send(Connection connection, ByteBuf buffer, int index, int size, int pinned) {
        CompletableFuture<Void> loan =
                connection.sendBorrowed(buffer.nioBuffer(index, size)); // First, as it may throw.
        buffer.retain();
        allowance.add(pinned);
        loan.whenComplete((held, failure) -> {
            allowance.add(-pinned);
            buffer.release();
        });
    }
}
