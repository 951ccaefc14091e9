package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ConnectionRequest;
import dev.weft.Message;
import dev.weft.MessageHandler;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An accepted child on its way to an event loop. It assigns the connection to the loop that the child is to be
 * registered with, and holds the registration back until the connection is open there. Any thread.
 */
final class Arrival implements MessageHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Arrival.class);

    /** How long a connect waits for its child to be registered, before it completes as in a socket's backlog. */
    private static final long BACKLOG_DELAY_MILLIS = 200;

    /** How long a connect waits for a chosen loop that is stuck in a handler. */
    private static final long STUCK_LOOP_MILLIS = 2_000;

    final WeftSocketChannel child;

    private final CompletableFuture<ChannelPromise> registration = new CompletableFuture<>();
    private final ConnectionRequest request;
    private final EventLoop acceptingLoop;
    private final WeftIoHandler acceptingHandler;
    private final int clientsPort;
    private boolean isAssigned;
    private volatile @Nullable Connection connection;
    private volatile boolean isRefused;
    private boolean hasInputEnded;

    Arrival(WeftServerSocketChannel server, WeftIoHandler acceptingHandler, ConnectionRequest request) {
        this.acceptingLoop = server.eventLoop();
        this.acceptingHandler = acceptingHandler;
        this.request = request;
        ConnectionPath path = request.path();
        InetAddress local = Addresses.of(path, path.localAddress(), 0).getAddress();
        InetSocketAddress remote = Addresses.of(path, path.remoteAddress(), 0);
        clientsPort = remote.getPort();
        child = new WeftSocketChannel(
                server, this, new InetSocketAddress(local, server.boundAddress().getPort()), remote);
        acceptingLoop.schedule(this::stayIfInBacklog, BACKLOG_DELAY_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Returns {@code real}, but for its {@code register}, which Netty does not let a channel override. */
    Channel.Unsafe intercept(Channel.Unsafe real) {
        Class<?>[] types = {Channel.Unsafe.class};
        return (Channel.Unsafe) Proxy.newProxyInstance(types[0].getClassLoader(), types, (proxy, method, arguments) -> {
            if (method.getName().equals("register") && Slot.fits((EventLoop) arguments[0])) {
                head((EventLoop) arguments[0], (ChannelPromise) arguments[1]);
                return null;
            }
            try {
                return method.invoke(real, arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    private void head(EventLoop chosen, ChannelPromise promise) {
        registration.complete(promise);
        if (chosen.equals(acceptingLoop)) {
            stay();
            return;
        }
        try {
            chosen.execute(() -> moveTo(chosen));
            acceptingLoop.schedule(this::stay, STUCK_LOOP_MILLIS, TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException e) {
            stay();
        }
    }

    private void moveTo(EventLoop chosen) {
        try {
            assign(chosen, Slot.handlerOf(chosen));
        } catch (IllegalArgumentException | RejectedExecutionException e) {
            LOG.warn("A channel stays on the accepting loop, since its own cannot take it: {}", e.getMessage());
            stay();
        }
    }

    private void stayIfInBacklog() {
        if (!registration.isDone()) {
            stay();
        }
    }

    private void stay() {
        assign(acceptingLoop, acceptingHandler);
    }

    /** Only the first call that succeeds counts. */
    private void assign(EventLoop loop, WeftIoHandler home) {
        CompletableFuture<Connection> opened;
        synchronized (this) {
            if (isAssigned) {
                return;
            }
            opened = request.assign(home.worker(), new Switchboard(this));
            isAssigned = true;
        }
        opened.whenComplete((open, failure) -> registration.thenAccept(promise -> registerSoon(loop, home, promise)));
    }

    private void registerSoon(EventLoop loop, WeftIoHandler home, ChannelPromise promise) {
        try {
            loop.execute(() -> register(loop, home, promise));
        } catch (RejectedExecutionException e) {
            refuse();
            promise.tryFailure(e);
        }
    }

    private void register(EventLoop loop, WeftIoHandler home, ChannelPromise promise) {
        Connection open = connection;
        if (open == null) {
            child.registerAbandoned(loop, promise);
            return;
        }
        ByteStream stream = child.adopt(home, open);
        if (hasInputEnded) {
            stream.onEndOfInput(open);
        }
        open.resume();
        child.registerAccepted(loop, promise);
    }

    void refuse() {
        isRefused = true;
        stay();
        abortIfRefused();
    }

    private void abortIfRefused() {
        Connection open = connection;
        if (isRefused && open != null) {
            open.abort("the server did not take the connection");
        }
    }

    @Override
    public void onOpen(Connection open) {
        connection = open;
        open.pause();
        abortIfRefused();
        Greeting.send(open, clientsPort);
    }

    /** Only a connection that closes with its node delivers while it is paused. */
    @Override
    public void onMessage(Connection from, Message message) {
        from.abort("the server is shutting down");
    }

    @Override
    public void onEndOfInput(Connection ended) {
        hasInputEnded = true;
    }
}
