package dev.weft.bench;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.HdrHistogram.Histogram;

/** Times connections, one after another, from the call that opens each until its first echo. Closing is not timed. */
final class ConnectLoop {
    /** The option that has each connection opened and awaited by a thread that is not the library's. */
    static final String FROM_OUTSIDE = "connect:outside";

    private static final long PATIENCE_SECONDS = 60;

    interface Dialler {
        /** Connects and sends one message. Its echo completes {@code echoed} with what closes the connection. */
        void dial(CompletableFuture<Closer> echoed);
    }

    interface Closer {
        CompletableFuture<?> close();
    }

    private final Histogram nanos = Figures.histogram();
    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final Dialler dialler;
    private final long measuredFrom;
    private final long end;

    private ConnectLoop(Dialler dialler, Duration leadIn, Duration length) {
        this.dialler = dialler;
        this.measuredFrom = System.nanoTime() + leadIn.toNanos();
        this.end = measuredFrom + length.toNanos();
    }

    /** @param loop the library's thread */
    static Map<Metric, Double> measure(Dialler dialler, Executor loop, Work work, Duration leadIn, Duration length)
            throws InterruptedException, ExecutionException, TimeoutException {
        ConnectLoop run = new ConnectLoop(dialler, leadIn, length);
        if (work.options().containsKey(FROM_OUTSIDE)) {
            run.fromOutside();
        } else {
            loop.execute(() -> run.on(loop));
            run.done.get(leadIn.plus(length).toSeconds() + PATIENCE_SECONDS, TimeUnit.SECONDS);
        }
        return Figures.roundTrips(run.nanos);
    }

    private void fromOutside() throws InterruptedException, ExecutionException, TimeoutException {
        do {
            CompletableFuture<Closer> echoed = new CompletableFuture<>();
            long start = System.nanoTime();
            dialler.dial(echoed);
            Closer closer = echoed.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
            record(start);
            closer.close().get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } while (goesOn());
    }

    private void on(Executor loop) {
        CompletableFuture<Closer> echoed = new CompletableFuture<>();
        long start = System.nanoTime();
        dialler.dial(echoed);
        echoed.thenCompose(closer -> {
                    record(start);
                    return closer.close();
                })
                .whenComplete((closed, failure) -> {
                    if (failure != null) {
                        done.completeExceptionally(failure);
                    } else if (goesOn()) {
                        loop.execute(() -> on(loop));
                    } else {
                        done.complete(true);
                    }
                });
    }

    private void record(long start) {
        if (start - measuredFrom >= 0) {
            nanos.recordValue(System.nanoTime() - start);
        }
    }

    private boolean goesOn() {
        return System.nanoTime() - end < 0 || nanos.getTotalCount() == 0;
    }
}
