package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.CPU_TIME;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Metric.RTT_P50;
import static dev.weft.bench.Target.atLeast;
import static dev.weft.bench.Target.atMost;

import java.util.List;

/** Netty applications, on Weft's channels and on epoll's. */
final class NettySuite implements Suite {
    private record Sides(JvmPair weft, JvmPair epoll) {
        Row row(String id, String title, Metric metric, Target target, Work work, String transport) {
            return Row.of(
                            id,
                            title + " through the adapter, on " + transport,
                            metric,
                            target,
                            weft.trial("Netty on Weft", work.with(Channels.TRANSPORT, transport)),
                            epoll.trial("Netty on epoll", work))
                    .on(transport);
        }
    }

    @Override
    public String name() {
        return "netty";
    }

    @Override
    public List<Row> rows(Lab lab) {
        Sides sides = new Sides(
                lab.pair(NettyEchoContender.class, NettyContender.jvmOptions()),
                lab.pair(NettyEchoContender.class, NettyContender.jvmOptions()));
        Work file = Work.roundTrips(16 << 20).by(NettyFileContender.class);
        return List.of(
                sides.row("rate", "64 B echoes", RATE, atLeast(0.9), Work.stream(64), "tcp"),
                sides.row("bandwidth", "16 KiB echoes", BANDWIDTH, atLeast(0.9), Work.stream(16 << 10), "tcp"),
                sides.row("large", "1 MiB echoes", BANDWIDTH, atLeast(0.9), Work.stream(1 << 20), "tcp"),
                sides.row("file", "Processor time for a 16 MiB file region", CPU_TIME, atMost(1.2), file, "tcp"),
                sides.row("latency", "64 B round trip", RTT_P50, atMost(0.3), Work.roundTrips(64), "shm"));
    }
}
