package dev.weft.usnic.fabric;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The one thread on which the {@code usnic} provider opens, closes and resolves, because its lists of devices, virtual
 * functions and routes have no locks. No task waits for the network.
 */
final class ControlThread {
    private static final ScheduledThreadPoolExecutor EXECUTOR = new ScheduledThreadPoolExecutor(1, task -> {
        Thread thread = new Thread(task, "weft-usnic-control");
        thread.setDaemon(true);
        return thread;
    });

    static {
        EXECUTOR.setKeepAliveTime(200, TimeUnit.MILLISECONDS);
        EXECUTOR.allowCoreThreadTimeOut(true);
    }

    interface Task<T> {
        T run() throws IOException;
    }

    private ControlThread() {}

    static void execute(Runnable task) {
        EXECUTOR.execute(task);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The tasks report to futures of their own.
    static void executeAfter(long nanos, Runnable task) {
        EXECUTOR.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    /** Runs {@code task} there, and waits for it despite interrupts, which would leak what it opens. */
    static <T> T call(Task<T> task) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        execute(() -> {
            try {
                result.complete(task.run());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw e;
        }
    }

    /** Runs {@code task} there, and waits for it. */
    static void run(Runnable task) {
        CompletableFuture.runAsync(task, EXECUTOR).join();
    }
}
