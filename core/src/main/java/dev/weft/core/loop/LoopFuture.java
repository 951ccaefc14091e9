package dev.weft.core.loop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that a worker completes, and that so refuses to be waited for on a worker's thread. */
public class LoopFuture<T> extends CompletableFuture<T> {
    private final EventLoop loop;

    public LoopFuture(EventLoop loop) {
        this.loop = loop;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new LoopFuture<>(loop);
    }

    @Override
    public T join() {
        refuseDeadlock();
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        refuseDeadlock();
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        refuseDeadlock();
        return super.get(timeout, unit);
    }

    private void refuseDeadlock() {
        if (!isDone() && loop.callerMustNotWait()) {
            throw new IllegalStateException("waiting on a worker's thread would stop the worker;"
                    + " chain on the future with thenAccept or whenComplete instead");
        }
    }
}
