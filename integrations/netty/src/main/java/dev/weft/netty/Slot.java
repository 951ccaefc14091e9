package dev.weft.netty;

import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.Future;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A place on an event loop: its owner is served on request, and closed when the loop shuts down. That loop only. */
final class Slot implements IoHandle, IoRegistration {
    private static final Logger LOG = LoggerFactory.getLogger(Slot.class);

    private final Runnable service;
    private final Runnable onShutdown;
    private @Nullable WeftIoHandler handler;
    private @Nullable IoRegistration counted;
    private boolean isDue;

    Slot(Runnable service, Runnable onShutdown) {
        this.service = service;
        this.onShutdown = onShutdown;
    }

    static boolean fits(EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isCompatible(Slot.class);
    }

    /** Returns the handler of {@code loop}, which must be the caller's, and throws if that is shutting down. */
    static WeftIoHandler handlerOf(EventLoop loop) {
        Slot visitor = new Slot(() -> {}, () -> {});
        visitor.join(loop);
        WeftIoHandler found = visitor.handler();
        visitor.leave();
        return found;
    }

    private void join(EventLoop loop) {
        Future<IoRegistration> joined = ((IoEventLoop) loop).register(this);
        counted = joined.syncUninterruptibly().getNow();
    }

    /** Registers a channel, whose connections, if it has any, are on the worker of {@code home}. */
    void join(EventLoop loop, @Nullable WeftIoHandler home, ChannelPromise promise) {
        try {
            join(loop);
            if (home != null && !home.equals(handler)) {
                throw new IllegalStateException("a channel that is bound or connected cannot change its event loop");
            }
        } catch (RuntimeException e) {
            leave();
            promise.setFailure(e);
            return;
        }
        request();
        promise.setSuccess();
    }

    void leave() {
        if (counted != null) {
            counted.cancel(); // Through Netty's wrapper, which counts the loop's channels.
        }
    }

    WeftIoHandler handler() {
        return Objects.requireNonNull(handler, "the channel is not registered with an event loop");
    }

    /** Asks to be served after the worker's pass. It has no effect while the slot is on no loop. */
    void request() {
        if (!isDue && handler != null) {
            isDue = true;
            handler.schedule(this);
        }
    }

    void seat(WeftIoHandler newHandler) {
        handler = newHandler;
    }

    void serve() {
        isDue = false;
        try {
            if (handler != null) {
                service.run();
            }
        } catch (RuntimeException | Error e) {
            LOG.warn("A channel failed, and is closed", e);
            close();
        }
    }

    @Override
    public void handle(IoRegistration registration, IoEvent event) {
        serve();
    }

    @Override
    public void close() {
        onShutdown.run();
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Netty's signature.
    public <T> @Nullable T attachment() {
        return null;
    }

    @Override
    public long submit(IoOps operations) {
        request();
        return 0;
    }

    @Override
    public boolean isValid() {
        return handler != null;
    }

    @Override
    public boolean cancel() {
        if (handler == null) {
            return false;
        }
        handler.remove(this);
        handler = null;
        return true;
    }
}
