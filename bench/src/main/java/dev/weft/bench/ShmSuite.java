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

/** Shared memory, against the better of Aeron IPC and UCX {@code posix}. All three spin. */
final class ShmSuite implements Suite {
    private static final Map<String, String> SHM = Map.of("transports", "shm", "progress", "spin");
    private static final String POSIX = "posix";
    private static final Work PING = Work.roundTrips(64);

    @Override
    public String name() {
        return "shm";
    }

    @Override
    public Optional<Work> charted() {
        return Optional.of(PING.with(SHM));
    }

    @Override
    public List<Row> rows(Lab lab) {
        Trial weft = lab.weft(PING.with(SHM));
        Trial aeron = AeronContender.trial(lab, PING);
        Trial ucxMedian = new UcxTrial(lab, POSIX, PING, RTT_P50);
        Trial ucxTail = new UcxTrial(lab, POSIX, PING, RTT_P99);
        return List.of(
                Row.of("latency", "64 B round trip, median", RTT_P50, atMost(0.9), weft, aeron, ucxMedian),
                Row.of("latency-p99", "64 B round trip, p99", RTT_P99, atMost(1), weft, aeron, ucxTail),
                stream(lab, "rate", "64 B rate", RATE, Work.stream(64)),
                stream(lab, "bandwidth", "1 MiB messages", BANDWIDTH, Work.stream(1 << 20)));
    }

    private static Row stream(Lab lab, String id, String title, Metric metric, Work work) {
        return Row.of(
                id,
                title,
                metric,
                atLeast(1),
                lab.weft(work.with(SHM)),
                AeronContender.trial(lab, work),
                new UcxTrial(lab, POSIX, work));
    }
}
