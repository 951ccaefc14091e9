package dev.weft.bench;

import dev.weft.bench.Results.Comparison;
import dev.weft.bench.Results.Curve;
import dev.weft.bench.Results.Point;
import dev.weft.bench.Results.Series;
import dev.weft.bench.Results.Setup;
import dev.weft.cli.Units;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs one suite's trials in rounds, every other round backwards, so that a drifting machine favours nobody. */
final class Runner {
    private static final List<Integer> CHART_SIZES = IntStream.iterate(
                    64, size -> size <= 1024 * 1024, size -> size * 4)
            .boxed()
            .toList();
    private static final int CHART_PASSES = 3;
    private static final int CHART_LENGTH_DIVISOR = 6;

    private final Lab lab;
    private final Setup setup;
    private final Duration length;
    private final boolean freshJvms;
    private final PrintStream log;
    private final Map<Trial, List<Map<Metric, Double>>> runs = new HashMap<>();
    private final Map<Trial, String> failures = new HashMap<>();

    Runner(Lab lab, Setup setup, boolean freshJvms, PrintStream log) {
        this.lab = lab;
        this.setup = setup;
        this.length = Duration.ofNanos(Math.round(setup.seconds() * 1e9));
        this.freshJvms = freshJvms;
        this.log = log;
    }

    List<Comparison> compare(String suite, List<Row> rows) throws IOException, InterruptedException {
        Map<Trial, Row> firstUse = new LinkedHashMap<>();
        rows.forEach(row -> row.trials().forEach(trial -> firstUse.putIfAbsent(trial, row)));
        List<Map.Entry<Trial, Row>> order = new ArrayList<>(firstUse.entrySet());
        for (int round = 1; round <= setup.pairs(); round++) {
            for (Map.Entry<Trial, Row> next : order) {
                if (!failures.containsKey(next.getKey())
                        && (round == 1 || next.getKey().repeats())) {
                    run(next.getKey(), next.getValue(), suite + " " + round + "/" + setup.pairs());
                }
            }
            Collections.reverse(order);
            if (freshJvms) {
                lab.stopJvms();
            }
        }
        return rows.stream().map(row -> comparison(suite, row)).toList();
    }

    Curve chart(String suite, Work work) throws IOException, InterruptedException {
        JvmPair latency = lab.pair(WeftContender.class, List.of());
        JvmPair bandwidth = lab.pair(WeftContender.class, List.of());
        Map<Work, List<Double>> samples = new HashMap<>();
        Duration each = length.dividedBy(CHART_LENGTH_DIVISOR);
        for (int pass = 1; pass <= Math.min(CHART_PASSES, setup.pairs()); pass++) {
            log.println(suite + " chart, pass " + pass);
            for (int size : CHART_SIZES) {
                Work ping = Work.roundTrips(size);
                Work stream = Work.stream(size);
                samples.computeIfAbsent(ping, key -> new ArrayList<>())
                        .add(figure(latency.run(ping.with(work.options()), each), Metric.RTT_P50));
                samples.computeIfAbsent(stream, key -> new ArrayList<>())
                        .add(figure(bandwidth.run(stream.with(work.options()), each), Metric.BANDWIDTH));
            }
        }
        Function<Work, Double> median = key -> Results.median(samples.getOrDefault(key, List.of()));
        return new Curve(
                suite,
                setup,
                CHART_SIZES.stream()
                        .map(size ->
                                new Point(size, median.apply(Work.roundTrips(size)), median.apply(Work.stream(size))))
                        .toList());
    }

    /** Returns the points of a chart as rows, with which they can have a peer. */
    static List<Row> chartRows(Lab lab, String id, Work work) {
        JvmPair latency = lab.pair(WeftContender.class, List.of());
        JvmPair bandwidth = lab.pair(WeftContender.class, List.of());
        List<Row> rows = new ArrayList<>();
        for (int size : CHART_SIZES) {
            Trial pings = briefly(latency, Work.roundTrips(size).with(work.options()));
            Trial stream = briefly(bandwidth, Work.stream(size).with(work.options()));
            rows.add(Row.of(id, "Chart, " + Units.size(size) + " round trip", Metric.RTT_P50, Target.NONE, pings));
            rows.add(Row.of(id, "Chart, " + Units.size(size) + " stream", Metric.BANDWIDTH, Target.NONE, stream));
        }
        return rows;
    }

    private static Trial briefly(JvmPair jvms, Work work) {
        return Trial.of("Weft", length -> jvms.run(work, length.dividedBy(CHART_LENGTH_DIVISOR)));
    }

    private void run(Trial trial, Row row, String label) throws InterruptedException {
        long start = System.nanoTime();
        String outcome;
        try {
            Map<Metric, Double> figures = trial.run(length);
            outcome = row.metric().format(figure(figures, row.metric()));
            runs.computeIfAbsent(trial, key -> new ArrayList<>()).add(figures);
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            outcome = "failed: " + Objects.requireNonNullElse(e.getMessage(), e.toString());
            failures.put(trial, trial.name() + " " + outcome);
        }
        log.printf(
                Locale.ROOT,
                "%s %s, %s: %s (took %.1f s)%n",
                label,
                row.id(),
                trial.name(),
                outcome,
                (System.nanoTime() - start) / 1e9);
    }

    private Comparison comparison(String suite, Row row) {
        return new Comparison(
                suite,
                row.id(),
                row.title(),
                row.metric(),
                row.target(),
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
                trial.name(),
                runs.getOrDefault(trial, List.of()).stream()
                        .map(figures -> figure(figures, metric))
                        .toList());
    }

    private static double figure(Map<Metric, Double> figures, Metric metric) {
        Double value = figures.get(metric);
        if (value == null || !Double.isFinite(value)) {
            throw new IllegalStateException("the trial gave no figure for " + metric);
        }
        return value;
    }
}
