package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Target.atLeast;

import java.io.IOException;
import java.util.List;

/** TLS 1.3 over TCP on loopback, against Netty's {@code SslHandler} on the same JDK engine and on BoringSSL. */
final class TlsSuite implements Suite {
    private static final Work SMALL = Work.stream(64);
    private static final Work LARGE = Work.stream(1 << 20);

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
        JvmPair jdk = NettyContender.pair(lab);
        JvmPair boring = NettyContender.pair(lab);
        Trial small = weft(lab, SMALL);
        Trial large = weft(lab, LARGE);
        String rate = "64 B rate";
        String bandwidth = "1 MiB messages";
        return List.of(
                Row.of("rate", rate, RATE, atLeast(1), small, onJdk(lab, jdk, SMALL)),
                Row.of("rate-boringssl", rate, RATE, atLeast(1), small, onBoringSsl(lab, boring, SMALL)),
                Row.of("bandwidth", bandwidth, BANDWIDTH, atLeast(1), large, onJdk(lab, jdk, LARGE)),
                Row.of(
                        "bandwidth-boringssl",
                        bandwidth,
                        BANDWIDTH,
                        Target.NONE,
                        large,
                        onBoringSsl(lab, boring, LARGE)));
    }

    private static Trial weft(Lab lab, Work work) {
        return lab.weftStreams().trial("Weft", work.with("transports", "tcp").with(TestKeys.weftSettings(lab)));
    }

    private static Trial onJdk(Lab lab, JvmPair jvms, Work work) {
        return jvms.trial(
                NettyContender.name() + ", the JDK's engine", work.with(NettyContender.KEYS, TestKeys.file(lab)));
    }

    private static Trial onBoringSsl(Lab lab, JvmPair jvms, Work work) {
        return jvms.trial(
                NettyContender.name() + ", BoringSSL",
                work.with(NettyContender.KEYS, TestKeys.file(lab)).with(NettyContender.BORING_SSL, "true"));
    }
}
