package dev.weft.bench;

import static dev.weft.bench.Metric.RTT_MEAN;
import static dev.weft.bench.Target.atMost;

import java.util.List;
import java.util.Map;

/** The usnic transport on libfabric's {@code udp} provider, against libfabric's own ping-pong. All of them spin. */
final class UsnicSuite implements Suite {
    private static final int SIZE = 64;

    /** A mean needs longer runs than a median. */
    private static final int LONGER = 2;

    @Override
    public String name() {
        return "usnic";
    }

    @Override
    public List<Row> rows(Lab lab) {
        Trial weft = lab.weftRoundTrips()
                .trial(
                        "Weft",
                        Work.roundTrips(SIZE)
                                .with(Map.of("transports", "usnic", "usnic.provider", "udp", "progress", "spin"))
                                .with(WeftContender.URI, "usnic://127.0.0.1:0"))
                .longer(LONGER);
        Trial bare = new FiPingpongTrial(lab, "udp", "dgram", SIZE).trial().longer(LONGER);
        Trial reliable =
                new FiPingpongTrial(lab, "udp;ofi_rxd", "rdm", SIZE).trial().longer(LONGER);
        return List.of(
                Row.of("latency", "64 B round trip, mean, against bare datagrams", RTT_MEAN, atMost(1.15), weft, bare),
                Row.of("latency-rxd", "64 B round trip, mean, both reliable", RTT_MEAN, atMost(0.6), weft, reliable));
    }
}
