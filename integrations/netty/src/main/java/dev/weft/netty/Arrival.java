package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.NodeAddress;
import dev.weft.WeftException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * An accepted child on its way to an event loop. It holds the child's registration back until a connection on the
 * chosen loop has come, or registers the child where the first connection is if none will. Any thread.
 */
final class Arrival implements MessageHandler {
    /** How long a connect waits for its child to be registered, before it completes as in a socket's backlog. */
    private static final long BACKLOG_DELAY_MILLIS = 200;

    /** How long a connect waits for a chosen loop that is stuck in a handler. */
    private static final long INVITE_TIMEOUT_MILLIS = 2_000;

    final WeftSocketChannel child;

    private final AtomicReference<@Nullable ChannelPromise> registration = new AtomicReference<>();
    private final AtomicBoolean isAnswered = new AtomicBoolean();
    private final AtomicBoolean isDirected = new AtomicBoolean();
    private final UUID ticket = UUID.randomUUID();
    private final WeftServerSocketChannel server;
    private final EventLoop acceptingLoop;
    private final WeftIoHandler acceptingHandler;
    private final Connection first;
    private final int standInPort;
    private volatile @Nullable Annex annex;
    private volatile boolean isEarly;
    private boolean hasEarlyInputEnded;

    Arrival(WeftServerSocketChannel server, WeftIoHandler acceptingHandler, Connection first, int standInPort) {
        this.server = server;
        this.acceptingLoop = server.eventLoop();
        this.acceptingHandler = acceptingHandler;
        this.first = first;
        this.standInPort = standInPort;
        ConnectionPath path = first.path();
        InetAddress local = Addresses.of(path, path.localAddress(), 0).getAddress();
        child = new WeftSocketChannel(
                server,
                this,
                new InetSocketAddress(local, server.boundAddress().getPort()),
                Addresses.of(path, path.remoteAddress(), standInPort));
        acceptingLoop.schedule(this::answerEarly, BACKLOG_DELAY_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Lets the client write, which ties the child to the accepting loop. */
    private void answerEarly() {
        if (!isAnswered.getAndSet(true)) {
            isEarly = true;
            first.pause();
            Opening.ready(standInPort).sendOn(first);
        }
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
        registration.set(promise);
        if (isAnswered.getAndSet(true)
                || chosen.equals(acceptingLoop)
                || first.closed().isDone()) {
            stay();
        } else {
            Annex target = server.annexOn(chosen);
            annex = target;
            target.expect(ticket, this);
            acceptingLoop.schedule(this::stayUnlessSent, INVITE_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    void sendTo(NodeAddress address) {
        if (!isDirected.getAndSet(true)) {
            Opening.move(ticket, address.toString()).sendOn(first);
        }
    }

    private void stayUnlessSent() {
        if (!isDirected.getAndSet(true)) {
            stay();
        }
    }

    /** Settles for the first connection, unless the child has one. */
    void stay() {
        settle(acceptingLoop, acceptingHandler, first);
    }

    /** Gives the child {@code connection}, whose worker {@code loop} drives, and returns false if it has one. */
    boolean settle(EventLoop loop, WeftIoHandler handler, Connection connection) {
        ChannelPromise promise = registration.getAndSet(null);
        if (promise == null) {
            return false;
        }
        Annex waiting = annex;
        if (waiting != null) {
            waiting.forget(ticket);
        }
        try {
            loop.execute(() -> hand(loop, handler, connection, promise));
        } catch (RejectedExecutionException e) {
            connection.abort("the server is shutting down");
            promise.tryFailure(e);
        }
        return true;
    }

    private void hand(EventLoop loop, WeftIoHandler handler, Connection connection, ChannelPromise promise) {
        ByteStream stream = child.adopt(handler, connection);
        if (!isEarly) {
            Opening.ready(standInPort).sendOn(connection);
        } else if (hasEarlyInputEnded) {
            stream.onEndOfInput(connection);
        } else {
            connection.resume();
        }
        child.registerAccepted(loop, promise);
    }

    boolean isSettled() {
        return registration.get() == null;
    }

    void refuse() {
        first.abort("the server did not take the connection");
    }

    @Override
    public void onMessage(Connection from, Message message) {
        if (Opening.read(message).equals(Optional.of(Opening.stay()))) {
            stay();
        } else {
            from.abort("this is a Netty server, which only a WeftSocketChannel can talk to");
        }
    }

    @Override
    public void onEndOfInput(Connection connection) {
        if (isEarly) {
            hasEarlyInputEnded = true;
        } else {
            connection.close();
        }
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        stay();
    }
}
