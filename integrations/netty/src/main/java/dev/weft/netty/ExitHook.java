package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Worker;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds up the JVM's exit until the peers of one loop have what was written, since no kernel sends it afterwards. It
 * closes nothing, because the application's own hooks may still use the channels. That loop only.
 */
final class ExitHook {
    private static final Logger LOG = LoggerFactory.getLogger(ExitHook.class);

    /** Receipts are collected all along, so that an idle channel's dead peer does not hold up the exit. */
    private static final Duration REVIEW_PERIOD = Duration.ofSeconds(1);

    /** How long a peer that has every byte is given to hear of the close as well. */
    private static final long FAREWELL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final Set<Receipt> unsettled = ConcurrentHashMap.newKeySet();
    private final Set<Connection> closing = ConcurrentHashMap.newKeySet();
    private final Thread hook = new Thread(this::onExit, "weft-netty-exit");
    private final Worker worker;
    private final Duration limit;
    private volatile @Nullable Thread loopThread;
    private boolean isReviewDue;

    ExitHook(Worker worker, Duration limit) {
        this.worker = worker;
        this.limit = limit;
    }

    /** Returns whether the JVM has begun to run its shutdown hooks. Any thread. */
    static boolean isExiting() {
        // Not a constant, which would keep the class loader of the thread that made it.
        return !remove(new Thread(null, () -> {}, "weft-netty-no-hook", 0, false));
    }

    /** Says that the caller is the loop's thread. A loop that is suspended and resumed has several in turn. */
    void install() {
        boolean isFirst = loopThread == null;
        loopThread = Thread.currentThread();
        try {
            if (isFirst) {
                Runtime.getRuntime().addShutdownHook(hook);
            }
        } catch (IllegalStateException e) {
            LOG.debug("The loop has started during the JVM's exit, so only a close waits for its writes", e);
        }
    }

    void uninstall() {
        remove(hook);
    }

    private static boolean remove(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
            return true;
        } catch (IllegalStateException exiting) {
            return false;
        }
    }

    void watch(Receipt receipt) {
        unsettled.add(receipt);
        reviewLater();
    }

    void forget(Receipt receipt) {
        unsettled.remove(receipt);
    }

    void watchClose(Connection connection) {
        closing.add(connection);
        connection.closed().whenComplete((ended, failure) -> closing.remove(connection));
    }

    private void reviewLater() {
        if (!isReviewDue && !unsettled.isEmpty()) {
            isReviewDue = true;
            worker.schedule(this::review, REVIEW_PERIOD);
        }
    }

    private void review() {
        isReviewDue = false;
        unsettled.removeIf(Receipt::isSettled);
        for (Receipt receipt : unsettled) {
            receipt.askIfWritable();
        }
        reviewLater();
    }

    private void onExit() {
        // On a thread of its own, so that the exit stays bounded whatever the loop is stuck in.
        Thread drainer = new Thread(this::drain, "weft-netty-drain");
        drainer.setDaemon(true);
        drainer.start();
        try {
            drainer.join(limit.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (drainer.isAlive()) {
            LOG.warn("The JVM exits, but within close-timeout some peers did not take all that was written to them");
        }
    }

    private void drain() {
        CompletableFuture<Void> held = new CompletableFuture<>();
        if (!unsettled.isEmpty()) {
            try {
                worker.execute(() -> allOf(unsettled.stream().map(Receipt::ask))
                        .whenComplete((all, failure) -> held.complete(null)));
            } catch (RejectedExecutionException closedNode) {
                return;
            }
        }
        while (!held.isDone() && !unsettled.isEmpty()) {
            nap();
        }
        CompletableFuture<Void> told = allOf(closing.stream().map(Connection::closed));
        for (long start = System.nanoTime(); !told.isDone() && System.nanoTime() - start < FAREWELL_NANOS; ) {
            nap();
        }
    }

    private static CompletableFuture<Void> allOf(Stream<CompletableFuture<Void>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    private void nap() {
        if (hasLoopStopped()) {
            worker.poll(NAP_NANOS);
        } else {
            LockSupport.parkNanos(NAP_NANOS);
        }
    }

    /** A handler that calls {@link System#exit} never returns to its loop. */
    private boolean hasLoopStopped() {
        Thread thread = loopThread;
        return thread == null
                || !thread.isAlive()
                || Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().equals(Runtime.class.getName())
                                && frame.getMethodName().equals("exit"));
    }
}
