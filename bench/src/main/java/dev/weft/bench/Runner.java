package dev.weft.bench;

import dev.weft.bench.Results.Comparison;
import dev.weft.bench.Results.Sample;
import dev.weft.bench.Results.Series;
import dev.weft.bench.Results.Setup;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs trials in rounds, every other round backwards, so that a drifting machine favours nobody. */
final class Runner {
    private final Setup setup;
    private final Duration length;
    private final Callable<Double> lineNanos;
    private final PrintStream log;
    private final Map<Trial, List<Run>> runs = new HashMap<>();
    private final Map<Trial, String> failures = new HashMap<>();

    private record Run(Map<Metric, Double> figures, List<Double> lineNanos) {}

    /** @param lineNanos times a cache line between the cores */
    Runner(Setup setup, Callable<Double> lineNanos, PrintStream log) {
        this.setup = setup;
        this.length = Duration.ofNanos(Math.round(setup.seconds() * 1e9));
        this.lineNanos = lineNanos;
        this.log = log;
    }

    /** Returns the smallest groups of rows that share no trial with each other. Small ones keep a pair's runs close. */
    static List<List<Row>> groups(List<Row> rows) {
        List<List<Row>> groups = new ArrayList<>();
        for (Row row : rows) {
            List<List<Row>> joined = groups.stream()
                    .filter(group -> !Collections.disjoint(trials(group), row.trials()))
                    .toList();
            groups.removeAll(joined);
            groups.add(rows.stream()
                    .filter(each -> each.equals(row) || joined.stream().anyMatch(group -> group.contains(each)))
                    .toList());
        }
        groups.sort(Comparator.comparingInt(group -> rows.indexOf(group.get(0))));
        return groups;
    }

    /** Runs one group. With {@code renewal}, that comes before each round, and the trials are prepared again. */
    List<Comparison> compare(String suite, List<Row> group, @Nullable AutoCloseable renewal) throws Exception {
        List<Trial> order = new ArrayList<>(trials(group));
        int rounds =
                group.stream().mapToInt(row -> row.rounds(setup.pairs())).max().orElse(0);
        boolean timesLine = group.stream().anyMatch(row -> row.is(Row.Trait.SHARED_MEMORY));
        for (int round = 1; round <= rounds; round++) {
            if (renewal != null) {
                renewal.close();
            }
            if (round == 1 || renewal != null) {
                for (Trial trial : order) {
                    attempt(trial, label(suite, group, trial), () -> prepare(trial));
                }
            }
            for (Trial trial : order) {
                attempt(
                        trial,
                        label(suite, group, trial) + " " + round + "/" + rounds,
                        () -> run(trial, group, timesLine));
            }
            Collections.reverse(order);
        }
        return group.stream().map(row -> comparison(suite, row)).toList();
    }

    private static List<Trial> trials(List<Row> rows) {
        return rows.stream().flatMap(row -> row.trials().stream()).distinct().toList();
    }

    private static List<Row> rowsOf(Trial trial, List<Row> group) {
        return group.stream().filter(row -> row.trials().contains(trial)).toList();
    }

    private static String label(String suite, List<Row> group, Trial trial) {
        return suite + "/" + rowsOf(trial, group).get(0).id();
    }

    private String prepare(Trial trial) throws Exception {
        trial.preparation().prepare(length);
        return "ready";
    }

    private String run(Trial trial, List<Row> group, boolean timesLine) throws Exception {
        List<Double> line = new ArrayList<>();
        if (timesLine) {
            line.add(lineNanos.call());
        }
        Map<Metric, Double> figures = trial.body().run(length);
        if (timesLine) {
            line.add(lineNanos.call());
        }
        String outcome = rowsOf(trial, group).stream()
                .map(Row::metric)
                .distinct()
                .map(metric -> metric.format(figure(figures, metric)))
                .collect(Collectors.joining(", "));
        runs.computeIfAbsent(trial, key -> new ArrayList<>()).add(new Run(figures, line));
        return timesLine ? outcome + "; cache line " + line + " ns" : outcome;
    }

    private void attempt(Trial trial, String label, Callable<String> step) throws InterruptedException {
        if (failures.containsKey(trial)) {
            return;
        }
        long start = System.nanoTime();
        String outcome;
        try {
            outcome = step.call();
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            outcome = "failed: " + Objects.requireNonNullElse(e.getMessage(), e.toString());
            failures.put(trial, trial.name().get() + " " + outcome);
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        log.printf(
                Locale.ROOT, "%s, %s: %s (took %.2f s)%n", label, trial.name().get(), outcome, seconds);
    }

    private Comparison comparison(String suite, Row row) {
        return new Comparison(
                suite,
                row.id(),
                row.title(),
                row.metric(),
                row.target(),
                row.traits(),
                setup,
                series(row.weft(), row.metric()),
                row.peers().stream().map(peer -> series(peer, row.metric())).toList(),
                row.trials().stream()
                        .map(failures::get)
                        .filter(Objects::nonNull)
                        .collect(Collectors.joining("; ")));
    }

    private Series series(Trial trial, Metric metric) {
        return new Series(
                trial.name().get(),
                runs.getOrDefault(trial, List.of()).stream()
                        .map(run -> new Sample(figure(run.figures(), metric), run.lineNanos()))
                        .toList());
    }

    static double figure(Map<Metric, Double> figures, Metric metric) {
        Double value = figures.get(metric);
        if (value == null || !Double.isFinite(value)) {
            throw new IllegalStateException("the trial gave no figure for " + metric);
        }
        return value;
    }
}
