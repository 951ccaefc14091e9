package dev.weft.bench;

import java.io.IOException;
import java.util.List;

/** TLS 1.3 over TCP on loopback, against Netty's {@code SslHandler} on the same JDK engine. */
final class TlsSuite implements Suite {
    @Override
    public String name() {
        return "tls";
    }

    @Override
    public void setUp(Lab lab) throws IOException, InterruptedException {
        TestKeys.create(lab);
    }

    @Override
    public List<Row> rows(Lab lab) {
        return List.of(
                row(lab, "rate", "64 B rate", Metric.RATE, Work.stream(64)),
                row(lab, "bandwidth", "1 MiB messages, four in flight", Metric.BANDWIDTH, Work.stream(1 << 20)));
    }

    private static Row row(Lab lab, String id, String title, Metric metric, Work work) {
        return Row.of(
                id,
                title,
                metric,
                Target.atLeast(1),
                lab.weft(work.with("transports", "tcp").with(TestKeys.weftSettings(lab))),
                NettyContender.trial(lab, ", SslHandler", work.with(NettyContender.KEYS, TestKeys.file(lab))));
    }
}
