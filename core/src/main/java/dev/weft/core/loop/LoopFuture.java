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
        if (isDone()) {
            return super.join();
        }
        long began = beginWait(Long.MAX_VALUE);
        try {
            return super.join();
        } finally {
            loop.callerWait().ended(began);
        }
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        if (isDone()) {
            return super.get();
        }
        long began = beginWait(Long.MAX_VALUE);
        try {
            return super.get();
        } finally {
            loop.callerWait().ended(began);
        }
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (isDone()) {
            return super.get(timeout, unit);
        }
        long nanos = Math.max(0, unit.toNanos(timeout));
        long began = beginWait(nanos);
        try {
            return super.get(nanos - (System.nanoTime() - began), TimeUnit.NANOSECONDS);
        } finally {
            loop.callerWait().ended(began);
        }
    }

    /** Spins if that has been paying, and returns when the wait began. */
    private long beginWait(long timeoutNanos) {
        if (loop.callerMustNotWait()) {
            throw new IllegalStateException("waiting on a worker's thread would stop the worker;"
                    + " chain on the future with thenAccept or whenComplete instead");
        }
        long began = System.nanoTime();
        loop.callerWait().spin(this, began, timeoutNanos);
        return began;
    }
}
