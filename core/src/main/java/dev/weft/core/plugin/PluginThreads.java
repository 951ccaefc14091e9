package dev.weft.core.plugin;

import dev.weft.core.loop.Uninterruptible;
import dev.weft.core.settings.CoreSettings;
import dev.weft.core.settings.Values;
import dev.weft.spi.TransportException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs plugins' code on daemon threads, so that one that hangs or throws holds up nothing else. */
final class PluginThreads implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PluginThreads.class);
    private static final long IDLE_SECONDS = 2;

    private final ExecutorService pool = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> {
                Thread thread = new Thread(task, "weft-plugin");
                thread.setDaemon(true);
                return thread;
            });

    /** Starts {@code work}; {@code what} names it in a failure, as in "its probe". */
    <T> Call<T> start(String what, Duration timeout, Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Future<?> running = result;
        try {
            running = pool.submit(() -> {
                try {
                    result.complete(Objects.requireNonNull(work.call(), "the result was null"));
                } catch (Throwable e) {
                    result.completeExceptionally(explain(what, e));
                }
            });
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(new TransportException("the node is closed", ""));
        }
        return new Call<>(what, timeout, System.nanoTime() + timeout.toNanos(), result, running);
    }

    /** Runs work that has no deadline, and ends when it is interrupted. */
    void execute(Runnable work) {
        pool.execute(work);
    }

    static TransportException explain(String what, Throwable failure) {
        if (failure instanceof TransportException explained) {
            return explained;
        }
        LOG.debug("In a plugin, {} failed", what, failure);
        boolean wrapper = failure instanceof java.util.ServiceConfigurationError
                || failure instanceof ExceptionInInitializerError;
        Throwable cause = wrapper ? Objects.requireNonNullElse(failure.getCause(), failure) : failure;
        String remedy = cause instanceof LinkageError
                ? "install what the plugin depends on, and a build of it for this Java and this release of Weft"
                : "";
        return new TransportException(what + " failed: " + cause, remedy, failure);
    }

    /** Interrupts whatever still runs. */
    @Override
    public void close() {
        pool.shutdownNow();
    }

    /**
     * Work in progress. A result that comes after the deadline still serves those who ask later.
     *
     * @param running ends with the work, even if there was no memory left to complete {@code result}
     */
    record Call<T>(String what, Duration timeout, long deadlineNanos, CompletableFuture<T> result, Future<?> running) {
        T await() throws TransportException {
            try {
                return Uninterruptible.get(result, deadlineNanos - System.nanoTime());
            } catch (ExecutionException e) {
                throw explain(what, Objects.requireNonNullElse(e.getCause(), e));
            } catch (TimeoutException e) {
                throw new TransportException(
                        what + " did not finish within " + Values.format(CoreSettings.PROBE_TIMEOUT, timeout),
                        "remove the plugin or leave it out of transports; if it is only slow, raise probe-timeout");
            }
        }

        boolean isOverdue() {
            return !result.isDone() && !running.isDone() && System.nanoTime() - deadlineNanos >= 0;
        }
    }
}
