package dev.weft.bench;

import java.util.List;

/** One Netty echo application, on Weft's channels and on epoll's. */
final class NettySuite implements Suite {
    @Override
    public String name() {
        return "netty";
    }

    @Override
    public List<Row> rows(Lab lab) {
        Target throughput = Target.atLeast(0.9);
        return List.of(
                row(
                        lab,
                        "latency",
                        "64 B round trip on one host, median",
                        Metric.RTT_P50,
                        Target.atMost(0.3),
                        Work.roundTrips(64),
                        "shm"),
                row(lab, "rate", "64 B echoes on TCP", Metric.RATE, throughput, Work.stream(64), "tcp"),
                row(
                        lab,
                        "bandwidth",
                        "16 KiB echoes on TCP",
                        Metric.BANDWIDTH,
                        throughput,
                        Work.stream(16 * 1024),
                        "tcp"),
                row(lab, "large", "1 MiB echoes on TCP", Metric.BANDWIDTH, throughput, Work.stream(1 << 20), "tcp"));
    }

    private static Row row(
            Lab lab, String id, String title, Metric metric, Target target, Work work, String transport) {
        return Row.of(
                id,
                title,
                metric,
                target,
                NettyEchoContender.trial(lab, "Netty on Weft", work.with(NettyEchoContender.TRANSPORT, transport)),
                NettyEchoContender.trial(lab, "Netty on epoll", work));
    }
}
