package dev.weft.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The child for a plain client: NIO's channel, which first delivers the bytes that the {@link Sniffer} has read. */
final class PlainChannel extends NioSocketChannel {
    private static final Logger LOG = LoggerFactory.getLogger(PlainChannel.class);

    private final ByteBuffer sniffed;
    private boolean isSilent;

    PlainChannel(Channel parent, SocketChannel socket, ByteBuffer sniffed) {
        super(parent, socket);
        this.sniffed = sniffed;
        this.isSilent = !sniffed.hasRemaining();
    }

    @Override
    protected void doBeginRead() throws Exception {
        super.doBeginRead();
        if (sniffed.hasRemaining()) {
            eventLoop().execute(this::readSniffed); // The socket may have nothing more to report.
        }
    }

    @SuppressWarnings("deprecation") // There is no other way to ask whether a read is pending.
    private void readSniffed() {
        if (sniffed.hasRemaining() && isActive() && isRegistered() && (isReadPending() || config().isAutoRead())) {
            unsafe().read();
        }
    }

    @Override
    protected int doReadBytes(ByteBuf into) throws Exception {
        if (sniffed.hasRemaining()) {
            int count = Math.min(sniffed.remaining(), into.writableBytes());
            into.writeBytes(sniffed.slice(sniffed.position(), count));
            sniffed.position(sniffed.position() + count);
            // The next read finds an end of input again.
            return count + (into.isWritable() ? Math.max(0, super.doReadBytes(into)) : 0);
        }
        int count = super.doReadBytes(into);
        if (isSilent && count > 0) {
            isSilent = false;
            if (Sniffer.startsLink(into.nioBuffer(into.writerIndex() - count, count))) {
                LOG.info("Closing {}: it is a Weft client that spoke late, and will dial again", this);
                unsafe().close(voidPromise());
                return 0;
            }
        }
        return count;
    }
}
