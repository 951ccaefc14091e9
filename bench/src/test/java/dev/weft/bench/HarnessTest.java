package dev.weft.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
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
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The harness's arithmetic and output, on trials whose figures are given. */
class HarnessTest {
    private static final PrintStream NOWHERE = new PrintStream(OutputStream.nullOutputStream());

    private final List<String> order = new ArrayList<>();

    @TempDir
    Path docs;

    private Trial trial(String name, double... figures) {
        Iterator<Double> next = Arrays.stream(figures).iterator();
        return Trial.of(name, length -> {
            order.add(name);
            double figure = next.next();
            return Map.of(Metric.RATE, figure, Metric.RTT_P50, figure);
        });
    }

    private static Setup setup(int pairs) {
        return new Setup(17, "a JDK", "a machine", pairs, 1);
    }

    private static List<Comparison> run(int pairs, Row... rows) throws Exception {
        return new Runner(null, setup(pairs), false, NOWHERE).compare("suite", List.of(rows));
    }

    private static Row row(String id, Metric metric, Target target, Trial weft, Trial... peers) {
        return Row.of(id, id, metric, target, weft, peers);
    }

    @Test
    void roundsAlternateAndRowsShareATrialsRuns() throws Exception {
        Trial weft = trial("w", 1, 1, 1);
        run(
                3,
                row("one", Metric.RATE, Target.NONE, weft, trial("a", 1, 1, 1)),
                row("two", Metric.RATE, Target.NONE, weft, trial("b", 1, 1, 1)),
                row("long", Metric.RATE, Target.NONE, trial("x", 1).once()));
        assertEquals("wabx" + "baw" + "wab", String.join("", order));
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
                        List.of("2.00x", "1.00x to 4.00x", "at most 2x", "met"),
                        List.of("2.00x", "1.00x to 4.00x", "below 2x", "MISSED"),
                        List.of("0.40x", "0.10x to 0.90x", "at least 1x", "MISSED"),
                        List.of("", "10.0 ns to 90.0 ns", "at most 50.0 ns", "met")),
                rows.stream().map(row -> Tables.cells(row).subList(3, 7)).toList());
    }

    @Test
    void aBaselineIsTheOnlyPeerOfEachDistinctFigureOfWefts() throws Exception {
        List<Row> rows = new Baseline("abc", "").pair(rowsOfWeft("", 6), rowsOfWeft(" before", 3));
        assertEquals(
                List.of(
                        List.of("one", "6.00 msg/s", "abc: 3.00 msg/s", "2.00x"),
                        List.of("two: Weft alone", "12.0 msg/s", "abc: 9.00 msg/s", "1.33x"),
                        List.of("three", "6.00 ns", "abc: 3.00 ns", "2.00x")),
                run(1, rows.toArray(Row[]::new)).stream()
                        .map(row -> Tables.cells(row).subList(0, 4))
                        .toList());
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
        assertEquals("FAILED", Tables.cells(rows.get(0)).get(6));
        assertEquals("peer failed: not installed", rows.get(0).failure());
        assertEquals("met", Tables.cells(rows.get(1)).get(6));
    }

    @Test
    void publishingReplacesRowsKeepsTheProseAndRefusesShortRuns() throws Exception {
        Path page = docs.resolve("performance.md");
        Files.writeString(page, "before\n" + Publisher.BEGIN + Publisher.END + "after\n");
        Curve curve = new Curve("tcp", setup(5), List.of(new Point(64, 1e4, 1e8), new Point(4096, 2e4, 3e9)));
        Publisher.publish(new Results(fivePairs("kept", 111), List.of(curve)), docs, NOWHERE);
        Publisher.publish(new Results(fivePairs("redone", 222), List.of()), docs, NOWHERE);
        Publisher.publish(new Results(fivePairs("redone", 333), List.of()), docs, NOWHERE);
        Publisher.publish(
                new Results(run(1, row("kept", Metric.RATE, Target.NONE, trial("w", 444))), List.of()), docs, NOWHERE);

        String text = Files.readString(page);
        assertTrue(text.startsWith("before\n") && text.endsWith("after\n"), text);
        assertTrue(text.contains("| kept | 111 msg/s |") && text.contains("| redone | 333 msg/s |"), text);
        assertFalse(text.contains("222") || text.contains("444"), text);
        assertEquals(
                2,
                DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(docs.resolve("performance.svg").toFile())
                        .getElementsByTagName("polyline")
                        .getLength());
    }

    private List<Comparison> fivePairs(String id, double figure) throws Exception {
        return run(5, row(id, Metric.RATE, Target.NONE, trial("w", figure, figure, figure, figure, figure)));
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
