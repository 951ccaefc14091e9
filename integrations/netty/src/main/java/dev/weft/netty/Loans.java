package dev.weft.netty;

import dev.weft.Connection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import java.util.concurrent.CompletableFuture;

/** The buffers that one event loop has lent to its connections, until their peers hold the bytes. That loop only. */
final class Loans {
    /** Below this, a copy costs less than a loan and its acknowledgement. */
    static final int SMALLEST_BYTES = 96 * 1024;

    /** Past it, writes are copied, and so count in {@code max-buffered-bytes}. */
    private final Allowance allowance = new Allowance();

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

    boolean hasRoom() {
        return allowance.hasRoom();
    }

    /** Sends part of {@code buffer} as one message on a writable connection, and keeps a reference meanwhile. */
    void send(Connection connection, ByteBuf buffer, int index, int size) {
        CompletableFuture<Void> loan =
                connection.sendBorrowed(buffer.nioBuffer(index, size)); // First, as it may throw.
        buffer.retain();
        allowance.add(size);
        loan.whenComplete((held, failure) -> {
            allowance.add(-size);
            buffer.release();
        });
    }
}
