package dev.weft.core.listen;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.core.loop.Driver;
import dev.weft.core.loop.Uninterruptible;
import dev.weft.core.session.WorkerContext;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** A worker, as a listener that is being opened or closed from any thread needs it. */
public record WorkerHandle(WorkerContext worker, Driver driver) {
    /** Weft's own {@link Worker}s. */
    public interface Source {
        WorkerHandle handle();
    }

    static WorkerHandle of(Worker worker) {
        if (Objects.requireNonNull(worker, "worker") instanceof Source own) {
            return own.handle();
        }
        throw new IllegalArgumentException(worker + " is not one of Weft's workers");
    }

    /** Runs {@code task} as the worker, and waits for it as long as a connect may take. */
    <T> T call(Callable<T> task) throws IOException {
        FutureTask<T> call = new FutureTask<>(task);
        if (!driver.submit(call)) {
            throw new WeftException(ErrorCode.CLOSED, "the node is closed");
        }
        try {
            return await(call);
        } finally {
            call.cancel(false);
        }
    }

    /** Waits for a task that was submitted. */
    <T> T await(FutureTask<T> call) throws IOException {
        return await(call, "a worker did not respond within connect-timeout; is it blocked, or not being polled?");
    }

    /** Waits as long as a connect may take, and then fails with {@code ifLate}. */
    <T> T await(Future<T> call, String ifLate) throws IOException {
        try {
            return Uninterruptible.get(call, worker.limits().connectTimeout());
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RuntimeException unchecked) {
                throw unchecked;
            }
            throw e.getCause() instanceof IOException io ? io : new IOException(e.getCause());
        } catch (TimeoutException e) {
            throw new IOException(ifLate, e);
        }
    }
}
