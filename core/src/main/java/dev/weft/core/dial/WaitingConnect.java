package dev.weft.core.dial;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.NoPathException;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.loop.Timers;
import dev.weft.core.session.WorkerContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Connects again and again, until a peer that is not up yet answers. */
public final class WaitingConnect {
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(500);

    private final WorkerContext worker;
    private final Supplier<CompletableFuture<Connection>> connect;
    private final CompletableFuture<Connection> result;
    private final Timers.Timer retry;
    private final Runnable onNodeClosing = this::abandon;
    private final long calledAt;
    private final long wait;
    private long pause = FIRST_PAUSE;

    private WaitingConnect(WorkerContext worker, Supplier<CompletableFuture<Connection>> connect, long wait) {
        this.worker = worker;
        this.connect = connect;
        this.wait = wait;
        this.calledAt = worker.loop().nanoTime();
        this.result = new LoopFuture<>(worker.loop());
        this.retry = worker.loop().timers().create(this::attempt);
    }

    /** Starts attempts for {@code waitNanos}; the last may take {@code connect-timeout} longer. Any thread. */
    public static CompletableFuture<Connection> start(
            WorkerContext worker, Supplier<CompletableFuture<Connection>> connect, long waitNanos) {
        WaitingConnect waiting = new WaitingConnect(worker, connect, Math.max(0, waitNanos));
        if (!worker.loop().offer(waiting::attempt)) {
            waiting.result.completeExceptionally(closed());
        }
        return waiting.result;
    }

    private void attempt() {
        worker.whenClosing().remove(onNodeClosing);
        if (!result.isDone()) {
            connect.get().whenComplete((connection, failure) -> {
                if (failure != null) {
                    onFailure(failure);
                } else if (!result.complete(connection)) {
                    connection.abort("the connect was cancelled");
                }
            });
        }
    }

    private void onFailure(Throwable failure) {
        long left = wait - (worker.loop().nanoTime() - calledAt);
        if (!(failure instanceof NoPathException) || left <= 0 || worker.isClosing()) {
            result.completeExceptionally(failure);
            return;
        }
        // Spread out, so that the clients of a server that comes up do not all arrive together.
        retry.start(Math.min(left, ThreadLocalRandom.current().nextLong(pause / 2, pause)));
        pause = Math.min(2 * pause, LONGEST_PAUSE);
        worker.whenClosing().add(onNodeClosing);
    }

    private void abandon() {
        retry.cancel();
        result.completeExceptionally(closed());
    }

    private static WeftException closed() {
        return new WeftException(ErrorCode.CLOSED, "the node is closed");
    }
}
