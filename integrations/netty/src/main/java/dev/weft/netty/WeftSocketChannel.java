package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream to a {@link WeftServerSocketChannel}, over the best path that the two ends share. It needs an event
 * loop from {@link WeftIoHandler#newFactory()}. Netty's rules on threads and buffers apply.
 */
public final class WeftSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    private final SocketChannelConfig config = Configs.forChannel(this, this::clearReadPending);
    private final RecvByteBufAllocator defaultReadSizes = config.getRecvByteBufAllocator();
    private final Slot slot = new Slot(this::serve, this::closeAtOnce);
    private @Nullable WeftIoHandler home;
    /** The rest of a close that waits for the peer. */
    private @Nullable Runnable lingering;

    private @Nullable Dialler dialler;
    private @Nullable ChannelPromise connectPromise;
    private @Nullable Throwable connectFailure;
    private volatile @Nullable Arrival arrival;
    private volatile @Nullable ByteStream stream;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean isReadPending;
    private volatile boolean isConnected;
    private volatile boolean isOpen = true;

    /** Makes a channel that is not connected. A bootstrap calls it. */
    public WeftSocketChannel() {
        super(null);
    }

    WeftSocketChannel(
            WeftServerSocketChannel parent, Arrival arrival, InetSocketAddress local, InetSocketAddress remote) {
        super(parent);
        this.arrival = arrival;
        this.local = local;
        this.remote = remote;
        this.isConnected = true;
    }

    /** Returns the path that carries this channel, or did last; empty until it is connected. Any thread. */
    public Optional<ConnectionPath> path() {
        return Optional.ofNullable(stream).map(current -> current.connection.path());
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isOpen() {
        return isOpen;
    }

    @Override
    public boolean isActive() {
        return isOpen && isConnected;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public boolean isInputShutdown() {
        ByteStream current = stream;
        return !isActive() || (current != null && current.isInputShutdown());
    }

    @Override
    public boolean isOutputShutdown() {
        ByteStream current = stream;
        return !isActive() || (current != null && current.isOutputShutdown());
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return shutDown(true, false, promise);
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return shutDown(false, true, promise);
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return shutDown(true, true, promise);
    }

    private ChannelFuture shutDown(boolean input, boolean output, ChannelPromise promise) {
        if (!eventLoop().inEventLoop()) {
            eventLoop().execute(() -> shutDown(input, output, promise));
        } else if (!isActive()) {
            promise.tryFailure(isOpen ? new NotYetConnectedException() : new ClosedChannelException());
        } else {
            if (input) {
                stream().shutdownInput();
            }
            if (output) {
                operations().shutdownOutput(promise);
            } else {
                promise.trySuccess();
            }
        }
        return promise;
    }

    @Override
    public Unsafe unsafe() {
        Arrival waiting = arrival;
        return waiting == null ? super.unsafe() : waiting.intercept(super.unsafe());
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new Operations();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return Slot.fits(loop);
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return local;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remote;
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
    protected void doBind(SocketAddress address) throws BindException {
        InetSocketAddress wanted = Addresses.resolved(address);
        InetAddress ip = wanted.getAddress();
        if (wanted.getPort() != 0 || !(ip.isAnyLocalAddress() || ip.isLoopbackAddress())) {
            throw new BindException("Weft chooses a client's own address, so it cannot be " + wanted
                    + "; limit the choice with the interfaces setting");
        }
    }

    @Override
    protected void doBeginRead() {
        isReadPending = true;
        ByteStream current = stream;
        if (current != null) {
            current.beginRead();
        }
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "unsupported message type: " + message.getClass().getName() + " (expected: ByteBuf, FileRegion)");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer pending) throws IOException {
        stream().write(pending);
    }

    @Override
    protected void doShutdownOutput() {
        stream().shutdownOutput();
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        isOpen = false;
        Arrival waiting = arrival;
        if (waiting != null) {
            waiting.refuse();
        }
        if (dialler != null) {
            dialler.cancel();
        }
        ByteStream current = stream;
        if (current != null) {
            current.close();
        }
        if (connectPromise != null) {
            connectPromise.tryFailure(new ClosedChannelException());
        }
    }

    /** Takes over the events of {@code connection}, on the thread of {@code handler}, which drives it. */
    ByteStream adopt(WeftIoHandler handler, Connection connection) {
        home = handler;
        ByteStream adopted = new ByteStream(this, slot, handler, connection);
        stream = adopted;
        arrival = null;
        return adopted;
    }

    /** Registers an accepted channel with {@code loop}, which is the caller's and drives its connection. */
    void registerAccepted(EventLoop loop, ChannelPromise promise) {
        operations().register(loop, promise);
    }

    /** Registers and closes an accepted channel whose client never came, so that those who have seen it hear of its end. */
    void registerAbandoned(EventLoop loop, ChannelPromise promise) {
        arrival = null;
        isConnected = false;
        registerAccepted(loop, promise);
        if (isRegistered()) {
            closeAtOnce();
        }
    }

    void onConnected(
            WeftIoHandler handler,
            Connection connection,
            InetSocketAddress localAddress,
            InetSocketAddress remoteAddress) {
        adopt(handler, connection);
        local = localAddress;
        remote = remoteAddress;
        slot.request();
    }

    void onConnectFailed(Throwable cause) {
        connectFailure = cause;
        slot.request();
    }

    /** Returns whether one read may have this size. An application that has chosen sizes of its own may rely on them. */
    @SuppressWarnings("deprecation") // Channel.Unsafe still gives the old kind of handle.
    boolean allowsReadOf(int size) {
        RecvByteBufAllocator sizes = config.getRecvByteBufAllocator();
        return defaultReadSizes.equals(sizes)
                || (sizes.getClass() == AdaptiveRecvByteBufAllocator.class
                        && size <= unsafe().recvBufAllocHandle().guess());
    }

    boolean wantsToRead() {
        return isReadPending || config.isAutoRead();
    }

    void clearReadPending() {
        isReadPending = false;
    }

    void resumeWriting() {
        operations().flushPending();
    }

    private void serve() {
        ByteStream current = stream;
        ChannelPromise promise = connectPromise;
        if (promise != null && connectFailure != null) {
            promise.tryFailure(connectFailure);
        } else if (promise != null && current != null && isOpen) {
            connectPromise = null;
            dialler = null;
            isConnected = true;
            promise.trySuccess();
            pipeline().fireChannelActive();
        }
        if (lingering != null) {
            if (stream().isSettled()) {
                stopLingering();
            }
        } else if (current != null && isOpen) {
            current.serve();
        }
    }

    private void closeAtOnce() {
        unsafe().close(voidPromise());
        stopLingering();
    }

    private void stopLingering() {
        Runnable rest = lingering;
        lingering = null;
        if (rest != null) {
            rest.run();
        }
    }

    private ByteStream stream() {
        return Objects.requireNonNull(stream);
    }

    private Operations operations() {
        return (Operations) super.unsafe();
    }

    private final class Operations extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remoteAddress, @Nullable SocketAddress localAddress, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (isConnected || connectPromise != null) {
                promise.tryFailure(isConnected ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            connectPromise = promise;
            promise.addListener(done -> {
                if (!done.isSuccess()) {
                    close(voidPromise());
                }
            });
            try {
                if (localAddress != null) {
                    doBind(localAddress);
                }
                home = slot.handler();
                dialler = new Dialler(WeftSocketChannel.this, home, Addresses.resolved(remoteAddress));
                dialler.start(config.getConnectTimeoutMillis());
            } catch (BindException | RuntimeException e) {
                promise.tryFailure(e);
            }
        }

        /** The {@link ExitHook} may be over by now, and the JVM then ends with the hook that waits for this close. */
        @Override
        protected @Nullable Executor prepareToClose() {
            ByteStream current = stream;
            if (current == null || current.isSettled() || !slot.isValid() || !ExitHook.isExiting()) {
                return null;
            }
            current.close();
            return rest -> lingering = rest;
        }

        void flushPending() {
            flush0();
        }
    }
}
