package dev.weft.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.bench.Results.Comparison;
import dev.weft.bench.Results.Curve;
import dev.weft.bench.Results.Point;
import dev.weft.bench.Results.Setup;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The harness's arithmetic and output, on trials whose figures are given. */
class HarnessTest {
    private static final PrintStream NOWHERE = new PrintStream(OutputStream.nullOutputStream());

    private final List<String> order = new ArrayList<>();

    @TempDir
    Path root;

    private Trial trial(String name, double... figures) {
        Iterator<Double> next = Arrays.stream(figures).iterator();
        return Trial.of(name, length -> {
            order.add(name);
            double figure = next.next();
            return Map.of(Metric.RATE, figure, Metric.RTT_P50, figure);
        });
    }

    private static Setup setup(int jdk, int pairs) {
        return new Setup(jdk, "a JDK", "a machine", pairs, 1, 1);
    }

    private static List<Comparison> run(int pairs, Row... rows) throws Exception {
        return run(new Runner(setup(17, pairs), () -> Double.NaN, NOWHERE), "suite", rows);
    }

    private static List<Comparison> run(Runner runner, String suite, Row... rows) throws Exception {
        List<Comparison> results = new ArrayList<>();
        for (List<Row> group : Runner.groups(List.of(rows))) {
            results.addAll(runner.compare(suite, group, null));
        }
        return results;
    }

    private static List<String> results(List<Comparison> rows) {
        return rows.stream().flatMap(row -> Tables.results(row).stream()).toList();
    }

    private static Row row(String id, Metric metric, Target target, Trial weft, Trial... peers) {
        return Row.of(id, id, metric, target, weft, peers);
    }

    @Test
    void roundsAlternateAmongTheRowsThatShareATrial() throws Exception {
        Trial weft = trial("w", 1, 1, 1);
        run(
                3,
                row("one", Metric.RATE, Target.NONE, weft, trial("a", 1, 1, 1)),
                row("long", Metric.RATE, Target.NONE, trial("x", 1, 1).rehearsed())
                        .with(Row.Trait.ONCE),
                row("two", Metric.RATE, Target.NONE, weft, trial("b", 1, 1, 1)));
        assertEquals("wab" + "baw" + "wab" + "xx", String.join("", order));
    }

    @Test
    void theRatioIsTheMedianOfEachRoundsRatioToTheBestPeer() throws Exception {
        Trial weft = trial("w", 10, 40, 90);
        Trial low = trial("low", 10, 10, 45);
        Trial high = trial("high", 100, 100, 100);
        List<Comparison> rows = run(
                3,
                row("time", Metric.RTT_P50, Target.atMost(2), weft, high, low),
                row("strict", Metric.RTT_P50, Target.below(2), weft, low),
                row("rate", Metric.RATE, Target.atLeast(1), weft, low, high),
                row("own", Metric.RTT_P50, Target.atMost(50), weft));
        assertEquals(
                List.of(
                        "2.00x (1.00x to 4.00x): 40.0 ns against 10.0 ns (low)",
                        "**2.00x, missed** (1.00x to 4.00x): 40.0 ns against 10.0 ns",
                        "**0.40x, missed** (0.10x to 0.90x): 40.0 msg/s against 100 msg/s (high)",
                        "40.0 ns (10.0 ns to 90.0 ns)"),
                results(rows));
    }

    @Test
    void onSharedMemoryOnlyPairsAtOneDistanceCount() throws Exception {
        // Before and after each run: near; far; moved within a run; moved between the runs; far.
        Iterator<Integer> line = List.of(
                        90, 99, 90, 99, 400, 400, 400, 400, 90, 400, 400, 400, 90, 90, 400, 400, 400, 500, 400, 400)
                .iterator();
        Runner runner = new Runner(setup(17, 5), () -> (double) line.next(), NOWHERE);
        Row row =
                row("r", Metric.RTT_P50, Target.atMost(1), trial("w", 20, 30, 1, 1, 50), trial("p", 10, 50, 9, 9, 50));
        assertEquals(
                List.of(
                        "near **2.00x, missed** (one run): 20.0 ns against 10.0 ns",
                        "far 0.80x (0.60x to 1.00x, 2 runs): 40.0 ns against 50.0 ns"),
                results(run(runner, "suite", row.on("shm"))));
    }

    @Test
    void aDistanceAtWhichOnePeerNeverRanHasNoResult() throws Exception {
        Iterator<Integer> line = List.of(90, 90, 90, 90, 400, 400).iterator();
        Runner runner = new Runner(setup(17, 1), () -> (double) line.next(), NOWHERE);
        Row row = row("r", Metric.RATE, Target.atLeast(1), trial("w", 2), trial("weak", 1), trial("strong", 9));
        assertEquals(List.of("no pair at one distance"), results(run(runner, "suite", row.on("shm"))));
    }

    @Test
    void aBaselineIsTheOnlyPeerOfEachDistinctFigureOfWefts() throws Exception {
        List<Row> rows = new Baseline("abc", "").pair(rowsOfWeft("", 6), rowsOfWeft(" before", 3));
        assertEquals(
                List.of(
                        "2.00x (one run): 6.00 msg/s against 3.00 msg/s",
                        "2.00x (one run): 6.00 ns against 3.00 ns",
                        "1.33x (one run): 12.0 msg/s against 9.00 msg/s"),
                results(run(1, rows.toArray(Row[]::new))));
        assertEquals(List.of("Weft", "Weft before", "Weft alone", "Weft alone before"), order);
    }

    private List<Row> rowsOfWeft(String age, double figure) {
        Trial weft = trial("Weft" + age, figure);
        return List.of(
                row("one", Metric.RATE, Target.NONE, weft, trial("C", 1)),
                row("two", Metric.RATE, Target.NONE, weft, trial("Weft alone" + age, figure + 6)),
                row("three", Metric.RTT_P50, Target.NONE, weft));
    }

    @Test
    void aTrialThatFailsFailsOnlyItsRow() throws Exception {
        Trial weft = trial("w", 1, 1);
        Trial absent = Trial.of("peer", length -> {
            throw new IOException("not installed");
        });
        List<Comparison> rows = run(
                2,
                row("one", Metric.RATE, Target.atLeast(1), weft, absent),
                row("two", Metric.RATE, Target.atLeast(1), weft));
        assertTrue(Tables.page(rows).contains("| one | peer | at least 1x | **could not run** |"));
        assertEquals("peer failed: not installed", rows.get(0).failure());
        assertEquals(List.of("1.00 msg/s (1.00 msg/s to 1.00 msg/s)"), Tables.results(rows.get(1)));
    }

    @Test
    void publishingReplacesRowsKeepsTheProseAndRefusesShortRuns() throws Exception {
        Path page = Files.createDirectory(root.resolve("docs")).resolve("performance.md");
        Path readme = root.resolve("README.md");
        for (Path file : List.of(page, readme)) {
            Files.writeString(file, "before\n" + Publisher.BEGIN + Publisher.END + "after\n");
        }
        Curve curve = new Curve("tcp", setup(17, 5), List.of(new Point(64, 1e4, 1e8), new Point(4096, 2e4, 3e9)));
        publish(setup(17, 5), "rate", 222, List.of(curve));
        publish(setup(17, 5), "any", 111, List.of());
        publish(setup(17, 5), "rate", 333, List.of());
        publish(setup(25, 5), "rate", 50, List.of());
        publish(setup(17, 1), "any", 444, List.of());
        publish(setup(17, 5), "gone", 555, List.of());

        String text = Files.readString(page);
        assertTrue(text.startsWith("before\n") && text.endsWith("after\n"), text);
        assertTrue(text.contains("""
                | Work | Peer | Target | JDK 17 | JDK 25 |
                |---|---|---|---|---|
                | **tcp** | | | | |
                | any | p | at least 1x | 1.11x (1.11x to 1.11x): 111 msg/s against 100 msg/s | not run: one JDK is enough |
                | rate | p | at least 1x | 3.33x (3.33x to 3.33x): 333 msg/s against 100 msg/s \
                | **0.50x, missed** (0.50x to 0.50x): 50.0 msg/s against 100 msg/s |

                """), text);
        assertTrue(Files.readString(readme).contains("against Netty | 3.33x | **0.50x, missed** |"));
        assertEquals(
                2,
                DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(root.resolve("docs/performance.svg").toFile())
                        .getElementsByTagName("polyline")
                        .getLength());
    }

    private void publish(Setup setup, String id, double figure, List<Curve> curves) throws Exception {
        Trial weft = Trial.of("w", length -> Map.of(Metric.RATE, figure));
        Trial peer = Trial.of("p", length -> Map.of(Metric.RATE, 100.0));
        Row row = row(id, Metric.RATE, Target.atLeast(1), weft, peer).with(Row.Trait.ANY_JDK);
        Results results = new Results(run(new Runner(setup, () -> Double.NaN, NOWHERE), "tcp", row), curves);
        Publisher.publish(results, List.of("tcp/any", "tcp/rate"), root, NOWHERE);
    }

    @Test
    void everyHeadlineIsARow() throws Exception {
        Set<String> rows = new Main().knownRows().keySet();
        Publisher.HEADLINES.forEach(headline -> assertTrue(rows.contains(headline.getKey()), headline::getKey));
    }

    @Test
    void ucxReportsHalfARoundTripInMicroseconds() throws IOException {
        String output = """
                iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr
                 200,6.500,8.000,8.000,7.63,7.63,125000,125000
                """;
        assertEquals(
                13_000,
                UcxTrial.parse(output, Work.roundTrips(64), Metric.RTT_P50).get(Metric.RTT_P50));
        assertEquals(
                8_000_000,
                UcxTrial.parse(output, Work.stream(64), Metric.RTT_P50).get(Metric.BANDWIDTH));
        assertThrows(IOException.class, () -> UcxTrial.parse("UCX ERROR", Work.stream(64), Metric.RTT_P50));
    }
}
