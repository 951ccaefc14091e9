package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Target.atLeast;

import java.io.IOException;
import java.util.List;
import java.util.Map;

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
        Map<String, String> jdk = Map.of(NettyContender.KEYS, TestKeys.file(lab));
        Map<String, String> boring = Map.of(NettyContender.KEYS, TestKeys.file(lab), NettyContender.BORING_SSL, "true");
        Peer onJdk = new Peer(NettyContender.pair(lab), NettyContender.name() + ", the JDK's engine", jdk);
        Peer onBoring = new Peer(NettyContender.pair(lab), NettyContender.name() + ", BoringSSL", boring);
        Trial small = weft(lab, SMALL);
        Trial large = weft(lab, LARGE);
        return List.of(
                Row.of("rate", "64 B rate", RATE, atLeast(1), small, onJdk.small()),
                Row.of("rate-boringssl", "64 B rate", RATE, atLeast(1), small, onBoring.small()),
                Row.of("bandwidth", "1 MiB messages", BANDWIDTH, atLeast(1), large, onJdk.large()),
                Row.of("bandwidth-boringssl", "1 MiB messages", BANDWIDTH, Target.NONE, large, onBoring.large()));
    }

    private static Trial weft(Lab lab, Work work) {
        return lab.weftStreams().trial("Weft", work.with("transports", "tcp").with(TestKeys.weftSettings(lab)));
    }

    private record Peer(JvmPair jvms, String name, Map<String, String> options) {
        Trial small() {
            return jvms.trial(name, SMALL.with(options));
        }

        Trial[] large() {
            return NettyContender.largeStreams(jvms, name, LARGE.with(options)).toArray(Trial[]::new);
        }
    }
}
