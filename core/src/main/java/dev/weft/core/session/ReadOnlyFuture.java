package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopFuture;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A future that states a fact of the session's, such as that a lent buffer is free. A caller's time-out or cancellation
 * must not make that look true.
 */
class ReadOnlyFuture extends LoopFuture<Void> {
    ReadOnlyFuture(EventLoop loop) {
        super(loop);
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return false;
    }

    @Override
    public CompletableFuture<Void> orTimeout(long timeout, TimeUnit unit) {
        return copy().orTimeout(timeout, unit);
    }

    @Override
    public CompletableFuture<Void> completeOnTimeout(Void value, long timeout, TimeUnit unit) {
        return copy().completeOnTimeout(null, timeout, unit);
    }
}
