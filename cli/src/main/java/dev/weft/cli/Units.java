package dev.weft.cli;

import java.util.List;
import java.util.Locale;

/** Figures as people read them, to three significant digits and the same in every locale. */
public final class Units {
    private Units() {}

    /** Formats a time, as in {@code 12.3 us}. */
    public static String time(double nanos) {
        return scaled(nanos, "ns", "us", "ms", "s");
    }

    /** Like {@link #time(double)}. */
    public static String time(long nanos) {
        return time((double) nanos);
    }

    /** Formats a bandwidth in powers of 1,000, as in {@code 1.25 GB/s}. */
    public static String bandwidth(double bytesPerSecond) {
        return scaled(bytesPerSecond, "B/s", "kB/s", "MB/s", "GB/s");
    }

    /** Formats a message rate, as in {@code 4.10 M msg/s}. */
    public static String rate(double messagesPerSecond) {
        return scaled(messagesPerSecond, "msg/s", "k msg/s", "M msg/s");
    }

    /** Formats a size exactly, in the largest binary unit that divides it, as in {@code 64 KiB}. */
    public static String size(long bytes) {
        int power = bytes == 0 ? 0 : Math.min(3, Long.numberOfTrailingZeros(bytes) / 10);
        return (bytes >> (10 * power)) + " " + List.of("B", "KiB", "MiB", "GiB").get(power);
    }

    /** Formats a count with thousands separators. */
    public static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    private static String scaled(double value, String... units) {
        double shown = value;
        int unit = 0;
        while (shown >= 999.5 && unit < units.length - 1) {
            shown /= 1000;
            unit++;
        }
        String format = shown >= 99.95 || shown == 0 ? "%.0f %s" : shown >= 9.995 ? "%.1f %s" : "%.2f %s";
        return String.format(Locale.ROOT, format, shown, units[unit]);
    }
}
