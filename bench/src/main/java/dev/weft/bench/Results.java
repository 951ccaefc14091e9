package dev.weft.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;

/** Every sample of some runs, as saved. Tables and the chart are made from this alone. */
record Results(List<Comparison> rows, List<Curve> curves) {
    static final Results EMPTY = new Results(List.of(), List.of());

    /** Where and how a run was made. */
    record Setup(int jdk, String jvm, String hardware, int pairs, double seconds, double warmUpSeconds) {}

    /** The figure of one run and, where they were taken, a cache line's times before and after it. */
    record Sample(double figure, List<Double> lineNanos) {
        boolean ranAt(Distance distance) {
            return lineNanos.stream().allMatch(nanos -> Distance.of(nanos) == distance);
        }
    }

    /** One contender's sample in each round. */
    record Series(String name, List<Sample> samples) {}

    /** The samples of one {@link Row}; {@code failure} is empty unless a trial failed. */
    record Comparison(
            String suite,
            String id,
            String title,
            Metric metric,
            Target target,
            Set<Row.Trait> traits,
            Setup setup,
            Series weft,
            List<Series> peers,
            String failure) {
        String key() {
            return suite + "/" + id;
        }
    }

    /** The median round trip and the bandwidth at one message size. */
    record Point(int size, double rttNanos, double bytesPerSecond) {}

    /** Weft on one transport, at rising sizes. */
    record Curve(String suite, Setup setup, List<Point> points) {}

    static double median(List<Double> samples) {
        List<Double> sorted = samples.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    /** Returns these results with each row and curve of {@code newer} added, or put in place of the same one. */
    Results with(Results newer) {
        return new Results(
                merge(rows, newer.rows, row -> List.of(row.setup().jdk(), row.key())),
                merge(curves, newer.curves, curve -> List.of(curve.setup().jdk(), curve.suite())));
    }

    private static <T> List<T> merge(List<T> older, List<T> newer, Function<T, Object> key) {
        Map<Object, T> merged = new LinkedHashMap<>();
        Stream.concat(older.stream(), newer.stream()).forEach(item -> merged.put(key.apply(item), item));
        return List.copyOf(merged.values());
    }

    static Results read(Path file) throws IOException {
        return Files.exists(file) ? new ObjectMapper().readValue(file.toFile(), Results.class) : EMPTY;
    }

    void write(Path file) throws IOException {
        Files.createDirectories(file.toAbsolutePath().getParent());
        // A run that is killed leaves the earlier results whole.
        Path next = file.resolveSibling(file.getFileName() + ".next");
        Files.writeString(next, "{\"rows\": " + oneToALine(rows) + ", \"curves\": " + oneToALine(curves) + "}\n");
        Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static String oneToALine(List<?> items) throws IOException {
        ObjectMapper json = new ObjectMapper();
        StringJoiner lines = new StringJoiner(",\n", "[\n", "\n]");
        for (Object item : items) {
            lines.add(json.writeValueAsString(item));
        }
        return lines.toString();
    }
}
