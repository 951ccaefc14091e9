package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.ConnectionRequest;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Peer;
import dev.weft.WeftException;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link WeftSocketChannel}s at a TCP address, and on the node's other transports. It and its children need
 * event loops from {@link WeftIoHandler#newFactory()}. Netty's rules on threads apply.
 */
public final class WeftServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    private final ServerSocketChannelConfig config = Configs.forServer(this, () -> isReadPending = false);
    private final Slot slot = new Slot(this::accept, () -> unsafe().close(voidPromise()));
    private final Queue<Arrival> backlog = new ArrayDeque<>();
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
            listener = slot.handler().worker().listen(uri, new Reception());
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

    private void accept() {
        if (backlog.isEmpty() || !(isReadPending || config.isAutoRead())) {
            return;
        }
        do {
            isReadPending = false;
            pipeline().fireChannelRead(backlog.remove().child);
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
        backlog.forEach(Arrival::refuse);
        backlog.clear();
    }

    /** Makes a child for each request. It gets no connection itself, since each is assigned to its child. */
    private final class Reception implements MessageHandler {
        @Override
        public void onRequest(ConnectionRequest request) {
            backlog.add(new Arrival(WeftServerSocketChannel.this, Objects.requireNonNull(home), request));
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
