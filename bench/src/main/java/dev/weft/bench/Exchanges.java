package dev.weft.bench;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/**
 * Times requests that an application's thread makes and awaits, one at a time. It gives the metrics of round trips,
 * {@link Metric#RATE} and {@link Metric#CPU_TIME}.
 */
final class Exchanges {
    /** The option that has a contender work this way, and not on the library's thread. */
    static final String FROM_APPLICATION = "exchanges:application";

    /** The option that limits the requests a second. */
    static final String PACE = "exchanges:pace";

    interface Exchange {
        /** Sends a request, and returns once it has the reply. */
        void make() throws Exception;
    }

    private Exchanges() {}

    static Map<Metric, Double> measure(Exchange exchange, Work work, Duration leadIn, Duration length)
            throws Exception {
        long pace = Long.parseLong(work.option(PACE, "0"));
        long intervalNanos = pace == 0 ? 0 : TimeUnit.SECONDS.toNanos(1) / pace;
        Histogram nanos = Figures.histogram();
        repeat(exchange, intervalNanos, leadIn, nanos);
        nanos.reset();
        long cpuBefore = ProcessorTime.ofBothEnds(work);
        long elapsed = repeat(exchange, intervalNanos, length, nanos);
        long cpu = ProcessorTime.ofBothEnds(work) - cpuBefore;
        Map<Metric, Double> figures = Figures.roundTrips(nanos);
        figures.putAll(Figures.stream(nanos.getTotalCount(), work.size(), elapsed));
        figures.put(Metric.CPU_TIME, (double) cpu / nanos.getTotalCount());
        return figures;
    }

    private static long repeat(Exchange exchange, long intervalNanos, Duration length, Histogram nanos)
            throws Exception {
        long start = System.nanoTime();
        long due = start;
        long now;
        do {
            due += intervalNanos;
            while ((now = System.nanoTime()) - due < 0) {
                LockSupport.parkNanos(due - now);
            }
            timeOne(exchange, now, nanos);
        } while (now - start < length.toNanos());
        return System.nanoTime() - start;
    }

    private static void timeOne(Exchange exchange, long askedNanos, Histogram nanos) throws Exception {
        exchange.make();
        nanos.recordValue(System.nanoTime() - askedNanos);
    }
}
