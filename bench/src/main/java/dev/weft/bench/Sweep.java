package dev.weft.bench;

import dev.weft.bench.Results.Curve;
import dev.weft.bench.Results.Point;
import dev.weft.bench.Results.Setup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Measures the points of the chart, in the JVMs that a suite's rows have warmed. */
final class Sweep {
    private static final List<Integer> SIZES = List.of(64, 2 << 10, 64 << 10, 1 << 20);
    private static final int RUNS = 3;
    private static final int LENGTH_DIVISOR = 3;

    private Sweep() {}

    static Curve measure(Lab lab, String suite, Work work, Setup setup, Duration length) throws Exception {
        List<Point> points = new ArrayList<>();
        for (int size : SIZES) {
            Trial pings =
                    lab.weftRoundTrips().trial("Weft", Work.roundTrips(size).with(work.options()));
            Trial stream = lab.weftStreams().trial("Weft", Work.stream(size).with(work.options()));
            points.add(new Point(
                    size,
                    median(pings, Metric.RTT_P50, setup, length),
                    median(stream, Metric.BANDWIDTH, setup, length)));
        }
        return new Curve(suite, setup, points);
    }

    private static double median(Trial trial, Metric metric, Setup setup, Duration length) throws Exception {
        trial.preparation().prepare(length);
        List<Double> samples = new ArrayList<>();
        while (samples.size() < Math.min(RUNS, setup.pairs())) {
            samples.add(Runner.figure(trial.body().run(length.dividedBy(LENGTH_DIVISOR)), metric));
        }
        return Results.median(samples);
    }
}
