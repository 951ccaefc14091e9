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
class ReadOnlyFuture<T> extends LoopFuture<T> {
    ReadOnlyFuture(EventLoop loop) {
        super(loop);
    }

    final void succeed() {
        super.complete(null);
    }

    final void succeed(@Nullable T value) {
        super.complete(value);
    }

    final void fail(WeftException cause) {
        super.completeExceptionally(cause);
    }

    @Override
    public boolean complete(@Nullable T value) {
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
    public void obtrudeValue(@Nullable T value) {
        throw new UnsupportedOperationException("only Weft completes this future; use its copy()");
    }

    @Override
    public void obtrudeException(Throwable cause) {
        obtrudeValue(null);
    }

    @Override
    public CompletableFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
        return copy().completeAsync(supplier, executor);
    }

    @Override
    public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
        return copy().orTimeout(timeout, unit);
    }

    @Override
    public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        return copy().completeOnTimeout(value, timeout, unit);
    }
}
