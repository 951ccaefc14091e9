package dev.weft.usnic.fabric;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The one thread on which the {@code usnic} provider resolves addresses and closes devices. It waits for ARP in those
 * calls, for seconds if the peer is gone, and meanwhile walks a list of all open devices that has no lock.
 */
final class ControlThread {
    static final ExecutorService EXECUTOR =
            new ThreadPoolExecutor(0, 1, 200, TimeUnit.MILLISECONDS, new LinkedBlockingQueue<>(), task -> {
                Thread thread = new Thread(task, "weft-usnic-control");
                thread.setDaemon(true);
                return thread;
            });

    private ControlThread() {}

    /** Runs {@code task} there, and waits for it. */
    static <T> T call(Callable<T> task) throws IOException {
        try {
            return EXECUTOR.submit(task).get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for libfabric");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw new IllegalStateException(e.getCause());
        }
    }
}
