package dev.weft.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOutboundBuffer;
import java.io.IOException;

/** Copies a channel's next writes into one buffer, which can go as one message. Its loop only. */
final class Gatherer {
    private final int limit;
    private int size;

    Gatherer(int limit) {
        this.limit = limit;
    }

    /**
     * Returns a new buffer with the first bytes of {@code pending}, which stay pending. It stops before a file region,
     * and before a buffer that needs no copy.
     */
    ByteBuf gather(ChannelOutboundBuffer pending, ByteBufAllocator allocator) throws IOException {
        size = 0;
        visit(pending, this::measure);
        ByteBuf parcel = allocator.directBuffer(size, size);
        try {
            visit(pending, write -> copy((ByteBuf) write, parcel));
            return parcel;
        } catch (IOException e) {
            parcel.release();
            throw e;
        }
    }

    private boolean measure(Object write) {
        if (!(write instanceof ByteBuf buffer) || Loans.canBeLent(buffer)) {
            return false;
        }
        size += Math.min(buffer.readableBytes(), limit - size);
        return size < limit;
    }

    private boolean copy(ByteBuf write, ByteBuf parcel) {
        parcel.writeBytes(write, write.readerIndex(), Math.min(write.readableBytes(), size - parcel.writerIndex()));
        return parcel.writerIndex() < size;
    }

    private static void visit(ChannelOutboundBuffer pending, ChannelOutboundBuffer.MessageProcessor visitor)
            throws IOException {
        try {
            pending.forEachFlushedMessage(visitor);
        } catch (Exception e) {
            throw new IOException("cannot read a written buffer", e);
        }
    }
}
