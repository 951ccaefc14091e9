package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopFuture;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A future that states a fact of the session's, such as that a lent buffer is free. No caller can make that look true,
 * by completing it, cancelling it or giving it a time-out.
 */
class ReadOnlyFuture extends LoopFuture<Void> {
    ReadOnlyFuture(EventLoop loop) {
        super(loop);
    }

    final void succeed() {
        super.complete(null);
    }

    final void fail(WeftException cause) {
        super.completeExceptionally(cause);
    }

    @Override
    public boolean complete(@Nullable Void value) {
        return false;
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
        return false;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return false;
    }

    @Override
    public void obtrudeValue(@Nullable Void value) {
        throw new UnsupportedOperationException("only Weft completes this future; use its copy()");
    }

    @Override
    public void obtrudeException(Throwable cause) {
        obtrudeValue(null);
    }

    @Override
    public CompletableFuture<Void> completeAsync(Supplier<? extends Void> supplier, Executor executor) {
        return copy().completeAsync(supplier, executor);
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
