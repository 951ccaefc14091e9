package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.MEMORY;

import java.util.List;
import java.util.stream.Stream;

/** A healthy connection beside stalled peers, against itself alone. */
final class StalledSuite implements Suite {
    @Override
    public String name() {
        return "stalled";
    }

    @Override
    public List<Row> rows(Lab lab) {
        return Stream.of("tcp", "shm")
                .flatMap(transport -> rows(lab, transport))
                .toList();
    }

    private static Stream<Row> rows(Lab lab, String transport) {
        // The peers must outlast the run, however long that is.
        Work work = Work.stream(1 << 20).with("transports", transport).with("peer-timeout", "1h");
        Row borrowed = row(lab, transport + "-borrowed", "sendBorrowed on " + transport, work);
        Row copied = row(
                lab, transport + "-copied", "send on " + transport, work.with(WeftStalledContender.COPYING, "true"));
        String held = "Memory that those peers hold on " + transport + ", both nodes together";
        return Stream.of(borrowed, copied, Row.of(transport + "-held", held, MEMORY, Target.NONE, copied.weft()));
    }

    private static Row row(Lab lab, String id, String sender, Work alone) {
        JvmPair jvms = lab.pair(WeftStalledContender.class, List.of()).warmedUpBy(alone);
        return Row.of(
                id,
                "1 MiB messages beside 100 stalled peers, " + sender,
                BANDWIDTH,
                Target.atLeast(0.9),
                jvms.trial("Weft", alone.with(WeftStalledContender.PEERS, "100")),
                jvms.trial("Weft, no others", alone));
    }
}
