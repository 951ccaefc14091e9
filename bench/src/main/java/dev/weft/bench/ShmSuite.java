package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Metric.RTT_P50;
import static dev.weft.bench.Metric.RTT_P99;
import static dev.weft.bench.Target.atLeast;
import static dev.weft.bench.Target.atMost;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Shared memory, against the better of Aeron IPC and UCX. All three spin. */
final class ShmSuite implements Suite {
    private static final Map<String, String> SHM = Map.of("transports", "shm", "progress", "spin");
    private static final String UCX = "posix,cma";
    private static final Work PING = Work.roundTrips(64).with(SHM);
    private static final Work SMALL = Work.stream(64).with(SHM);
    private static final Work LARGE = Work.stream(1 << 20).with(SHM);

    @Override
    public String name() {
        return "shm";
    }

    @Override
    public Optional<Work> charted() {
        return Optional.of(PING);
    }

    @Override
    public List<Row> rows(Lab lab) {
        return Stream.of(roundTrips(lab), streams(lab), WeftMemoryContender.rows(lab, SHM, UCX))
                .flatMap(List::stream)
                .map(row -> row.on("shm"))
                .toList();
    }

    private static List<Row> roundTrips(Lab lab) {
        JvmPair jvms = lab.weftRoundTrips();
        Trial weft = jvms.trial("Weft", PING);
        Trial aeron = AeronContender.pair(lab).trial(AeronContender.NAME, PING);
        Trial ucxMedian = new UcxTrial(lab, UCX, PING, RTT_P50).trial();
        Trial ucxTail = new UcxTrial(lab, UCX, PING, RTT_P99).trial();
        Trial calls = jvms.trial("Weft", PING.by(WeftCallContender.class));
        Trial first = jvms.trial("Weft", PING.by(WeftWakeContender.class));
        String firstTitle = "First message on an idle link of a busy worker, one way";
        return List.of(
                Row.of("latency", "64 B round trip", RTT_P50, atMost(0.9), weft, aeron, ucxMedian),
                Row.of("latency-p99", "64 B round trip, p99", RTT_P99, atMost(1), weft, aeron, ucxTail),
                Row.of("call", "64 B call", RTT_P50, atMost(1.15), calls, jvms.trial("Weft, plain messages", PING)),
                Row.of("first", firstTitle, RTT_P50, atMost(50_000), first),
                Row.of("first-p99", firstTitle + ", p99", RTT_P99, Target.NONE, first));
    }

    private static List<Row> streams(Lab lab) {
        JvmPair jvms = lab.weftStreams();
        JvmPair aeron = AeronContender.pair(lab);
        Trial ucx = new UcxTrial(lab, UCX, LARGE).trial();
        Trial allocated = jvms.trial("Weft", LARGE.by(WeftAllocatedContender.class));
        return List.of(
                Row.of(
                        "rate",
                        "64 B rate",
                        RATE,
                        atLeast(1.5),
                        jvms.trial("Weft", SMALL),
                        aeron.trial(AeronContender.NAME, SMALL),
                        new UcxTrial(lab, UCX, SMALL).trial()),
                Row.of(
                        "bandwidth",
                        "1 MiB messages from a direct buffer",
                        BANDWIDTH,
                        atLeast(1),
                        jvms.trial("Weft", LARGE),
                        ucx,
                        aeron.trial(AeronContender.NAME, LARGE)),
                Row.of("allocated", "1 MiB messages from allocated memory", BANDWIDTH, atLeast(2), allocated, ucx));
    }
}
