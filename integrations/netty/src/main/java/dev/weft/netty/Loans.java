package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Worker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import java.util.concurrent.CompletableFuture;

/** The buffers that one event loop has lent to its connections, until their peers hold the bytes. That loop only. */
final class Loans {
    /** Below this, a copy costs less than a loan and its acknowledgement. */
    static final int SMALLEST_BYTES = 96 * 1024;

    /** Past it, writes are copied, and so count in {@code max-buffered-bytes}. */
    private final Allowance allowance = new Allowance();

    final Spares spares;

    Loans(Worker worker) {
        spares = new Spares(worker, allowance);
    }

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

    /** Returns whether more may be lent. Spare buffers make way for that. */
    boolean hasRoom() {
        while (!allowance.hasRoom()) {
            if (!spares.releaseOne()) {
                return false;
            }
        }
        return true;
    }

    /** Sends part of {@code buffer} as one message on a writable connection, and keeps a reference meanwhile. */
    void send(Connection connection, ByteBuf buffer, int index, int size) {
        CompletableFuture<Void> loan =
                connection.sendBorrowed(buffer.nioBuffer(index, size)); // First, as it may throw.
        buffer.retain();
        count(loan, size, buffer::release);
    }

    /** Like {@link #send}, for what has been written into a spare buffer. Unless it throws, it takes that over. */
    void sendSpare(Connection connection, ByteBuf spare) {
        count(connection.sendBorrowed(spare.nioBuffer()), spare.capacity(), () -> spares.giveBack(spare));
    }

    private void count(CompletableFuture<Void> loan, int bytes, Runnable onEnd) {
        allowance.add(bytes);
        loan.whenComplete((held, failure) -> {
            allowance.add(-bytes);
            onEnd.run();
        });
    }
}
