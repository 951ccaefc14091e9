package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.ConnectionRequest;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import dev.weft.Worker;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link WeftSocketChannel}s at a TCP address, and on the node's other transports. It and its children need
 * event loops from {@link WeftIoHandler#newFactory()}. Netty's rules on threads apply.
 */
public final class WeftServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    /**
     * Whether the port also accepts clients that do not use Weft; false by default. Their children are NIO's channels. One
     * that waits for the server to speak is accepted after 250 ms. With Weft's TLS on, the bind fails.
     */
    public static final ChannelOption<Boolean> ACCEPT_PLAIN_CLIENTS =
            ChannelOption.valueOf(WeftServerSocketChannel.class, "ACCEPT_PLAIN_CLIENTS");

    private final ServerSocketChannelConfig config = Configs.forServer(this, () -> isReadPending = false);
    private final Slot slot = new Slot(this::accept, () -> unsafe().close(voidPromise()));
    private final Queue<Waiting> backlog = new ArrayDeque<>();
    private @Nullable Sniffer sniffer;
    private @Nullable Listener listener;
    private @Nullable WeftIoHandler home;
    private volatile @Nullable InetSocketAddress bound;
    private volatile boolean isReadPending;
    private volatile boolean isOpen = true;

    /** Makes a channel that is not bound. A bootstrap calls it. */
    public WeftServerSocketChannel() {}

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public boolean isOpen() {
        return isOpen;
    }

    @Override
    public boolean isActive() {
        return isOpen && bound != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return bound;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return bound;
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return Slot.fits(loop);
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        slot.join(eventLoop(), home, promise);
    }

    @Override
    protected void doDeregister() {
        slot.leave();
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        if (listener != null) {
            throw new AlreadyBoundException();
        }
        InetSocketAddress wanted = Addresses.resolved(address);
        try {
            String uri = Addresses.uri(wanted.getAddress(), wanted.getPort());
            Worker worker = slot.handler().worker();
            if (config.getOption(ACCEPT_PLAIN_CLIENTS)) {
                sniffer = new Sniffer(eventLoop(), worker, this::onPlainClient);
                listener = worker.listen(uri, new Reception(), sniffer);
            } else {
                listener = worker.listen(uri, new Reception());
            }
            home = slot.handler();
            bound = new InetSocketAddress(wanted.getAddress(), listener.uri().getPort());
        } catch (WeftException e) {
            BindException failure = new BindException(e.getMessage());
            failure.initCause(e);
            throw failure;
        }
    }

    @Override
    protected void doBeginRead() {
        isReadPending = true;
        slot.request();
    }

    /** The port cannot stop accepting, since Weft's links fail over through it, so a full backlog turns clients away. */
    private void onPlainClient(SocketChannel socket, ByteBuffer sniffed) {
        if (!config.isAutoRead() && backlog.size() >= Math.max(1, config.getBacklog())) {
            Sniffer.close(socket);
        } else {
            backlog.add(new Waiting(new PlainChannel(this, socket, sniffed), () -> Sniffer.close(socket)));
            slot.request();
        }
    }

    private void accept() {
        if (backlog.isEmpty() || !(isReadPending || config.isAutoRead())) {
            return;
        }
        do {
            isReadPending = false;
            pipeline().fireChannelRead(backlog.remove().child());
        } while (!backlog.isEmpty() && config.isAutoRead());
        pipeline().fireChannelReadComplete();
    }

    InetSocketAddress boundAddress() {
        return Objects.requireNonNull(bound);
    }

    @Override
    protected void doClose() {
        isOpen = false;
        if (listener != null) {
            listener.close();
        }
        if (sniffer != null) {
            sniffer.close();
        }
        backlog.forEach(waiting -> waiting.refusal().run());
        backlog.clear();
    }

    /** A child that the pipeline has not read yet, and what turns its client away. */
    private record Waiting(Channel child, Runnable refusal) {}

    /** Makes a child for each request. It gets no connection itself, since each is assigned to its child. */
    private final class Reception implements MessageHandler {
        @Override
        public void onRequest(ConnectionRequest request) {
            Arrival arrival = new Arrival(WeftServerSocketChannel.this, Objects.requireNonNull(home), request);
            backlog.add(new Waiting(arrival.child, arrival::refuse));
            slot.request();
        }

        @Override
        public boolean accepts(Peer peer) {
            return false;
        }

        @Override
        public void onMessage(Connection from, Message message) {}
    }
}
