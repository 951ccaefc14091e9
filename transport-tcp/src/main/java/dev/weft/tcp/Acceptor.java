package dev.weft.tcp;

import dev.weft.SocketFilter;
import dev.weft.spi.LinkHandler;
import dev.weft.spi.StreamLink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One listening socket. */
final class Acceptor {
    private static final Logger LOG = LoggerFactory.getLogger(Acceptor.class);
    private static final int ACCEPTS_PER_TURN = 64;
    private static final long REST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long WARNING_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final TcpPort port;
    private final ServerSocketChannel channel;
    private final SelectionKey key;
    private final InetSocketAddress address;
    private final Function<InetAddress, String> deviceOf;
    private final Function<StreamLink, LinkHandler> acceptor;
    private @Nullable SocketFilter filter;
    private long resumeAt;
    private long nextWarningAt;

    Acceptor(
            TcpPort port,
            InetSocketAddress wanted,
            Function<InetAddress, String> deviceOf,
            Function<StreamLink, LinkHandler> acceptor)
            throws IOException {
        this.port = port;
        this.deviceOf = deviceOf;
        this.acceptor = acceptor;
        this.nextWarningAt = port.context.nanoTime();
        this.channel = Sockets.listen(wanted);
        try {
            this.address = new InetSocketAddress(
                    wanted.getAddress(), ((InetSocketAddress) channel.getLocalAddress()).getPort());
            this.key = port.context.register(channel, SelectionKey.OP_ACCEPT, ready -> acceptSome());
        } catch (IOException e) {
            Sockets.close(channel);
            throw Failures.ofListen(wanted, e);
        }
    }

    int portNumber() {
        return address.getPort();
    }

    void filter(SocketFilter first) {
        filter = first;
    }

    private void acceptSome() {
        for (int i = 0; i < ACCEPTS_PER_TURN && channel.isOpen(); i++) {
            SocketChannel accepted;
            try {
                accepted = channel.accept();
            } catch (IOException e) {
                rest(e);
                return;
            }
            if (accepted == null) {
                return;
            }
            if (filter == null) {
                open(accepted, ByteBuffer.allocate(0));
            } else {
                offer(accepted, filter);
            }
        }
    }

    private void offer(SocketChannel accepted, SocketFilter first) {
        try {
            accepted.configureBlocking(false);
            first.onAccepted(accepted, read -> open(accepted, read));
        } catch (IOException | RuntimeException e) {
            LOG.warn("The filter at {} failed to take a socket, which is closed", Addresses.text(address), e);
            Sockets.close(accepted);
        }
    }

    /** Makes a link of a socket, from which a filter may have taken the bytes in {@code read}. */
    private void open(SocketChannel accepted, ByteBuffer read) {
        try {
            if (!channel.isOpen()) {
                throw new IOException("the listener is closed");
            }
            InetAddress local = ((InetSocketAddress) accepted.getLocalAddress()).getAddress();
            TcpLink link = TcpLink.accept(port, accepted, deviceOf.apply(local), acceptor);
            if (read.hasRemaining()) {
                link.handler().onBytes(read);
            }
        } catch (IOException e) {
            LOG.debug("A link to {} broke as it was accepted", Addresses.text(address), e);
            Sockets.close(accepted);
        }
    }

    /** Without a free descriptor the socket stays ready, so asking again at once would spin. */
    private void rest(IOException cause) {
        long now = port.context.nanoTime();
        if (now - nextWarningAt >= 0) {
            nextWarningAt = now + WARNING_INTERVAL_NANOS;
            LOG.warn("{}", Failures.ofAccept(address, cause).getMessage());
        }
        resumeAt = now + REST_NANOS;
        watch(0);
        port.rest(this);
    }

    long resumeAt() {
        return resumeAt;
    }

    void resume() {
        watch(SelectionKey.OP_ACCEPT);
    }

    private void watch(int interests) {
        if (key.isValid()) {
            key.interestOps(interests);
        }
    }

    void close() {
        Sockets.close(channel);
    }
}
