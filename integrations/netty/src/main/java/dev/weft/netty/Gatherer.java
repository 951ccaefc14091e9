package dev.weft.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOutboundBuffer;
import java.io.IOException;

/** Copies a channel's next writes into one buffer, which can go as one message. Its loop only. */
final class Gatherer {
    private final int limit;
    private int size;
    private int skipped;

    Gatherer(int limit) {
        this.limit = limit;
    }

    /**
     * Returns a new buffer with the bytes of {@code pending} from {@code offset} on, which stay pending. It stops before a
     * file region, and before a buffer that needs no copy.
     */
    ByteBuf gather(ChannelOutboundBuffer pending, int offset, ByteBufAllocator allocator) throws IOException {
        size = -offset;
        skipped = offset;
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
        if (!(write instanceof ByteBuf buffer) || (size > 0 && Loans.canBeLent(buffer))) {
            return false;
        }
        size = (int) Math.min((long) size + buffer.readableBytes(), limit);
        return size < limit;
    }

    private boolean copy(ByteBuf write, ByteBuf parcel) {
        int count = Math.min(write.readableBytes() - skipped, size - parcel.writerIndex());
        parcel.writeBytes(write, write.readerIndex() + skipped, count);
        skipped = 0;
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
