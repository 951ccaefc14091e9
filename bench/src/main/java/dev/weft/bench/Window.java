package dev.weft.bench;

import dev.weft.Payload;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a fixed number of operations under way on a library's own thread. It gives the metrics of a stream and, for work
 * of round trips, those too.
 */
final class Window implements BiConsumer<@Nullable Object, @Nullable Throwable> {
    private static final long PATIENCE_SECONDS = 60;

    /** Operations that complete at once must not keep the thread from its other work. */
    private static final int MOST_STARTS_AT_ONCE = 256;

    /** Waits until the peer has dealt with operations that complete before it has. */
    interface Drain {
        void await() throws InterruptedException;
    }

    private final Consumer<Window> operation;
    private final Drain drain;
    private final Executor loop;
    private final int width;
    private final boolean timesEach;
    private final Histogram nanos;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private volatile boolean isEnding;
    private boolean isFilling;
    private long askedNanos;
    private long started;
    private long completed;

    private Window(Consumer<Window> operation, Drain drain, Executor loop, int width, Work work) {
        this.operation = operation;
        this.drain = drain;
        this.loop = loop;
        this.width = width;
        this.timesEach = work.kind() == Work.Kind.ROUND_TRIPS;
        this.nanos = Figures.histogram();
    }

    /** @param operation starts one, and hands its outcome to the window on {@code loop} */
    static Map<Metric, Double> measure(
            Consumer<Window> operation, Executor loop, int width, Work work, Duration leadIn, Duration length)
            throws InterruptedException, ExecutionException, TimeoutException {
        return measure(operation, () -> {}, loop, width, work, leadIn, length);
    }

    static Map<Metric, Double> measure(
            Consumer<Window> operation,
            Drain drain,
            Executor loop,
            int width,
            Work work,
            Duration leadIn,
            Duration length)
            throws InterruptedException, ExecutionException, TimeoutException {
        new Window(operation, drain, loop, width, work).run(work, leadIn);
        return new Window(operation, drain, loop, width, work).run(work, length);
    }

    @Override
    public void accept(@Nullable Object result, @Nullable Throwable failure) {
        if (failure != null) {
            isEnding = true;
            ended.completeExceptionally(failure);
            return;
        }
        if (timesEach) {
            nanos.recordValue(System.nanoTime() - askedNanos);
        }
        if (result instanceof Payload reply) {
            reply.close();
        }
        completed++;
        if (!isFilling) {
            fill();
        }
    }

    private Map<Metric, Double> run(Work work, Duration length)
            throws InterruptedException, ExecutionException, TimeoutException {
        long start = System.nanoTime();
        loop.execute(this::fill);
        TimeUnit.NANOSECONDS.sleep(length.toNanos());
        isEnding = true;
        ended.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        drain.await();
        Map<Metric, Double> figures = Figures.stream(completed, work.size(), System.nanoTime() - start);
        if (timesEach) {
            figures.putAll(Figures.roundTrips(nanos));
        }
        return figures;
    }

    private void fill() {
        isFilling = true;
        for (int starts = 0; started - completed < width && (!isEnding || started == 0); starts++) {
            if (starts == MOST_STARTS_AT_ONCE) {
                loop.execute(this::fill);
                return;
            }
            started++;
            if (timesEach) {
                askedNanos = System.nanoTime();
            }
            operation.accept(this);
        }
        isFilling = false;
        if (started == completed) {
            ended.complete(true);
        }
    }
}
