package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Row.Trait.ANY_JDK;

import java.util.ArrayList;
import java.util.List;

/** A healthy connection beside stalled peers, against itself alone. */
final class StalledSuite implements Suite {
    @Override
    public String name() {
        return "stalled";
    }

    @Override
    public List<Row> rows(Lab lab) {
        JvmPair crowded = lab.pair(WeftStalledContender.class, List.of());
        JvmPair alone = lab.pair(WeftStalledContender.class, List.of());
        List<Row> rows = new ArrayList<>();
        for (String transport : List.of("tcp", "shm")) {
            // The peers must outlast the run, however long that is.
            Work lending = Work.stream(1 << 20).with("transports", transport).with("peer-timeout", "1h");
            for (boolean copies : List.of(false, true)) {
                Work work = copies ? lending.with(WeftStalledContender.COPYING, "true") : lending;
                rows.add(Row.of(
                                transport + (copies ? "-copied" : "-borrowed"),
                                "1 MiB messages beside 100 stalled peers, " + (copies ? "send" : "sendBorrowed")
                                        + " on " + transport,
                                BANDWIDTH,
                                Target.atLeast(0.9),
                                crowded.trial("Weft", work.with(WeftStalledContender.PEERS, "100"))
                                        .rehearsed(),
                                alone.trial("Weft, no others", work))
                        .on(transport)
                        .with(ANY_JDK));
            }
        }
        return rows;
    }
}
