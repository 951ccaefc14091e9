package dev.weft.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** {@code fi_pingpong} on one provider. It listens on every address, which the run's own namespace makes harmless. */
final class FiPingpongTrial {
    private static final int TRYOUT_ITERATIONS = 5_000;
    private static final int COLUMNS = 8;
    private static final int MICROS_PER_TRANSFER = 6;

    private final Lab lab;
    private final String provider;
    private final String endpointType;
    private final int size;
    private double roundTripNanos;

    FiPingpongTrial(Lab lab, String provider, String endpointType, int size) {
        this.lab = lab;
        this.provider = provider;
        this.endpointType = endpointType;
        this.size = size;
    }

    Trial trial() {
        return Trial.of("fi_pingpong (" + provider + ")", this::run);
    }

    private Map<Metric, Double> run(Duration length) throws IOException, InterruptedException {
        // The program counts iterations, not time.
        if (roundTripNanos == 0) {
            roundTripNanos = measure(TRYOUT_ITERATIONS);
        }
        roundTripNanos = measure(Math.max(1, Math.round((double) length.toNanos() / roundTripNanos)));
        return Map.of(Metric.RTT_MEAN, roundTripNanos);
    }

    private double measure(long iterations) throws IOException, InterruptedException {
        int port = lab.freePort();
        List<Object> common =
                List.of("fi_pingpong", "-p", provider, "-e", endpointType, "-d", "lo", "-S", size, "-I", iterations);
        try (Child server =
                lab.start(Stream.concat(common.stream(), Stream.of("-B", port)).toArray())) {
            server.awaitListening(port);
            String output = lab.run(Stream.concat(common.stream(), Stream.of("-P", port, "127.0.0.1"))
                    .toArray());
            server.output();
            return roundTripNanos(output);
        }
    }

    /** Reads the row of results, in which a transfer is half a round trip. */
    static double roundTripNanos(String output) throws IOException {
        return output.lines()
                .map(line -> line.strip().split("\\s+"))
                .filter(row -> row.length == COLUMNS && row[MICROS_PER_TRANSFER].matches("\\d+\\.\\d+"))
                .map(row -> 2 * 1000 * Double.parseDouble(row[MICROS_PER_TRANSFER]))
                .findFirst()
                .orElseThrow(() -> new IOException("fi_pingpong printed no result: " + output));
    }
}
