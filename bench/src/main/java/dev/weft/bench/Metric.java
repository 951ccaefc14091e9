package dev.weft.bench;

import dev.weft.cli.Units;
import java.util.Locale;

/** What a trial measures. */
public enum Metric {
    /** The median round trip in nanoseconds. */
    RTT_P50,
    /** The 99th percentile of round trips in nanoseconds. */
    RTT_P99,
    /** The mean round trip in nanoseconds. */
    RTT_MEAN,
    /** The longest time in nanoseconds in which no message arrived. */
    PAUSE,
    /** Messages a second. */
    RATE,
    /** Payload bytes a second. */
    BANDWIDTH,
    /** Heap bytes allocated for each message, by both ends together. */
    GARBAGE,
    /** Bytes. */
    MEMORY,
    /** Nanoseconds of processor time for each request, at both ends together. */
    CPU_TIME,
    /** The share of one core, from 0 to 1. */
    CPU;

    boolean higherIsBetter() {
        return this == RATE || this == BANDWIDTH;
    }

    String format(double value) {
        return switch (this) {
            case RTT_P50, RTT_P99, RTT_MEAN, PAUSE, CPU_TIME -> Units.time(value);
            case RATE -> Units.rate(value);
            case BANDWIDTH -> Units.bandwidth(value);
            case GARBAGE -> String.format(Locale.ROOT, "%.2f B", value);
            case MEMORY ->
                value < 1 << 20
                        ? String.format(Locale.ROOT, "%.1f KiB", value / 1024)
                        : String.format(Locale.ROOT, "%.0f MiB", value / (1 << 20));
            case CPU -> String.format(Locale.ROOT, "%.2f%%", value * 100);
        };
    }
}
