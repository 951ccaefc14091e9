package com.example.unix;

import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.function.Function;

/** One connected socket. It calls its handler only from the selector's callback. */
final class UnixLink implements StreamLink {
    private final UnixPort port;
    private final SocketChannel channel;
    private final String localAddress;
    private final String remoteAddress;
    private final SelectionKey key;
    private final LinkHandler handler;
    private boolean connecting;

    UnixLink(
            UnixPort port,
            SocketChannel channel,
            String localAddress,
            String remoteAddress,
            boolean dialled,
            Function<StreamLink, LinkHandler> handlerFactory)
            throws IOException {
        this.port = port;
        this.channel = channel;
        this.localAddress = localAddress;
        this.remoteAddress = remoteAddress;
        this.connecting = dialled;
        // A dial often completes at once, but onConnected must not be called from inside dial: wait for the selector.
        int interests = dialled ? SelectionKey.OP_CONNECT | SelectionKey.OP_WRITE : SelectionKey.OP_READ;
        this.key = port.context.register(channel, interests, ready -> onReady());
        port.links.add(this);
        this.handler = handlerFactory.apply(this);
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        try {
            channel.write(bytes);
        } catch (IOException e) {
            throw explain(e);
        }
        if (bytes.hasRemaining()) {
            key.interestOpsOr(SelectionKey.OP_WRITE);
        }
    }

    @Override
    public String localDevice() {
        return Addresses.DEVICE;
    }

    @Override
    public String localAddress() {
        return localAddress;
    }

    @Override
    public String remoteAddress() {
        return remoteAddress;
    }

    @Override
    public void close() {
        port.links.remove(this);
        UnixPort.release(channel);
    }

    private void onReady() {
        try {
            if (connecting) {
                finishConnecting();
                return;
            }
            if (key.isReadable()) {
                read();
            }
            // The handler may have closed the link.
            if (key.isValid() && key.isWritable()) {
                key.interestOpsAnd(~SelectionKey.OP_WRITE);
                handler.onWritable();
            }
        } catch (IOException e) {
            handler.onFailed(connecting ? e : explain(e));
        }
    }

    /** No network lies between the ends, so only the peer breaks an open socket. EOFException tells Weft so. */
    private IOException explain(IOException failure) {
        if (failure instanceof EOFException || !channel.isOpen()) {
            return failure;
        }
        IOException reset = new EOFException("the peer reset the socket");
        reset.initCause(failure);
        return reset;
    }

    private void finishConnecting() throws IOException {
        if (channel.finishConnect()) {
            connecting = false;
            key.interestOps(SelectionKey.OP_READ);
            handler.onConnected();
        }
    }

    private void read() throws IOException {
        ByteBuffer buffer = port.readBuffer.clear();
        if (channel.read(buffer) < 0) {
            throw new EOFException("the peer closed the socket");
        }
        if (buffer.flip().hasRemaining()) {
            handler.onBytes(buffer);
        }
    }
}
