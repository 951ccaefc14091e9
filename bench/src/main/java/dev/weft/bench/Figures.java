package dev.weft.bench;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Turns what a trial counted into metrics. */
public final class Figures {
    private Figures() {}

    /** Returns an empty histogram for round trips in nanoseconds. */
    public static Histogram histogram() {
        return new Histogram(TimeUnit.MINUTES.toNanos(10), 3);
    }

    /** Returns the metrics of round trips, in a map that may be added to. */
    public static Map<Metric, Double> roundTrips(Histogram nanos) {
        return new HashMap<>(Map.of(
                Metric.RTT_P50, (double) nanos.getValueAtPercentile(50),
                Metric.RTT_P99, (double) nanos.getValueAtPercentile(99),
                Metric.RTT_MEAN, nanos.getMean()));
    }

    /** Returns the metrics of a stream, in a map that may be added to. */
    public static Map<Metric, Double> stream(long messages, int size, long nanos) {
        double rate = messages * 1e9 / nanos;
        return new HashMap<>(Map.of(Metric.RATE, rate, Metric.BANDWIDTH, rate * size));
    }
}
