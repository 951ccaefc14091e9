package dev.weft.ib;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a port's {@code rate} means.
 *
 * @param megabitsPerSecond the nominal speed
 * @param dataBytesPerSecond what is left after the line encoding
 * @param latencyNanos the typical latency of that generation
 */
record LinkRate(long megabitsPerSecond, double dataBytesPerSecond, long latencyNanos) {
    /** One lane of the slowest generation. */
    static final LinkRate ASSUMED = new LinkRate(2500, 0.25e9, 5000);

    private static final Pattern RATE = Pattern.compile("(\\d{1,5}(?:\\.\\d+)?) Gb/sec(?: \\((\\d{1,2})X ?(\\w*)\\))?");
    private static final Pattern PCI_SPEED = Pattern.compile("(\\d{1,3}(?:\\.\\d+)?) GT/s");
    private static final double ENCODING_64_66 = 64.0 / 66;
    private static final int ROCE_EXTRA_NANOS = 200;
    private static final int INFINIBAND_OVERHEAD = 28 + 12;
    private static final int ROCE_OVERHEAD = 74 + 12;

    private record Lane(double gigabits, long latencyNanos) {}

    private static final Map<String, Lane> LANES = Map.of(
            "", new Lane(2, 5000),
            "SDR", new Lane(2, 5000),
            "DDR", new Lane(4, 2500),
            "QDR", new Lane(8, 1300),
            "FDR10", new Lane(10, 700),
            "FDR", new Lane(14.0625 * ENCODING_64_66, 700),
            "EDR", new Lane(25, 600),
            "HDR", new Lane(50, 600),
            "NDR", new Lane(100 * ENCODING_64_66, 600),
            "XDR", new Lane(200 * ENCODING_64_66, 600));

    /** Parses a text such as {@code 100 Gb/sec (4X EDR)}. */
    static Optional<LinkRate> parse(String text, boolean roce) {
        Matcher rate = RATE.matcher(text);
        if (!rate.matches() || Double.parseDouble(rate.group(1)) < 0.1) {
            return Optional.empty();
        }
        double nominal = Double.parseDouble(rate.group(1));
        Lane lane = rate.group(3) == null ? null : LANES.get(rate.group(3));
        // Ethernet states its speed after the encoding.
        double gigabits =
                lane == null || roce ? nominal : Math.max(1, Integer.parseInt(rate.group(2))) * lane.gigabits();
        long latency = (lane == null ? 600 : lane.latencyNanos()) + (roce ? ROCE_EXTRA_NANOS : 0);
        return Optional.of(new LinkRate(Math.round(nominal * 1000), gigabits * 1e9 / 8, latency));
    }

    /** Returns the payload bandwidth, after headers and within what the adapter's PCI link carries. */
    long payloadBytesPerSecond(int mtu, boolean roce, String pciSpeed, String pciWidth) {
        double payload = dataBytesPerSecond * mtu / (mtu + (roce ? ROCE_OVERHEAD : INFINIBAND_OVERHEAD));
        Matcher speed = PCI_SPEED.matcher(pciSpeed);
        if (speed.lookingAt() && pciWidth.matches("[1-9]\\d?")) {
            double transfers = Double.parseDouble(speed.group(1));
            double encoding = transfers < 8 ? 0.8 : 128.0 / 130;
            payload = Math.min(payload, Math.max(transfers, 2.5) * 1e9 * encoding / 8 * Integer.parseInt(pciWidth));
        }
        return Math.round(payload);
    }
}
