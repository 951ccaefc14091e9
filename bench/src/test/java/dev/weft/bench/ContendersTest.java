package dev.weft.bench;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Each Java contender runs, briefly and on loopback. Nothing here judges speed. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64", disabledReason = "the benchmarks are for Linux on x86-64")
class ContendersTest {
    private static final Duration BRIEFLY = Duration.ofMillis(20);
    private static final Work PING = Work.roundTrips(64).with("transports", "tcp");
    private static final Work STREAM = Work.stream(64).with("transports", "tcp");
    private static final Work LARGE = Work.stream(1 << 20).with("transports", "tcp");

    private static void assertMeasures(Metric metric, Map<Metric, Double> figures) {
        assertTrue(figures.get(metric) > 0, figures::toString);
    }

    private static Map<Metric, Double> inThisJvm(Contender contender, Work work) throws Exception {
        Contender.Server server = contender.serve(work);
        try {
            return contender.run(server.address(), work, BRIEFLY, BRIEFLY);
        } finally {
            server.stop().call();
        }
    }

    @Test
    void weft() throws Exception {
        assertMeasures(Metric.RTT_P99, inThisJvm(new WeftContender(), PING));
        assertMeasures(Metric.RATE, inThisJvm(new WeftContender(), STREAM));
        assertMeasures(Metric.RATE, inThisJvm(new WeftSendContender(), STREAM));
        assertMeasures(
                Metric.RTT_P50, inThisJvm(new WeftIdleContender(), PING.with(WeftIdleContender.CONNECTIONS, "10")));
    }

    @Test
    void weftBesideStalledPeers() throws Exception {
        Work work = Work.stream(1 << 20).with("transports", "tcp").with(WeftStalledContender.COPYING, "true");
        Work crowded = work.with(WeftStalledContender.PEERS, "2");
        try (WeftStalledContender contender = new WeftStalledContender()) {
            Map<Metric, Double> figures = inThisJvm(contender, crowded);
            assertMeasures(Metric.BANDWIDTH, figures);
            assertTrue(figures.get(Metric.MEMORY) > 32 << 20, figures::toString);
        }
    }

    @Test
    void weftsCallsAndMemory() throws Exception {
        assertMeasures(Metric.RTT_P50, inThisJvm(new WeftCallContender(), PING));
        assertMeasures(Metric.RATE, inThisJvm(new WeftCallContender(), STREAM));
        assertMeasures(Metric.RATE, inThisJvm(new WeftMemoryContender(), STREAM));
        assertMeasures(Metric.RATE, inThisJvm(new WeftMemoryContender(), LARGE.with(WeftMemoryContender.PUTS, "true")));
        assertMeasures(Metric.BANDWIDTH, inThisJvm(new WeftAllocatedContender(), LARGE));
        assertMeasures(Metric.RTT_P50, inThisJvm(new WeftWakeContender(), PING));
    }

    @Test
    void aLightLoadKeepsItsPace() throws Exception {
        Work light = PING.with(Exchanges.FROM_APPLICATION, "true").with(Exchanges.PACE, "1000");
        for (Contender contender : List.of(new WeftCallContender(), new NettyContender())) {
            Map<Metric, Double> figures = inThisJvm(contender, light);
            assertTrue(figures.get(Metric.RATE) > 0 && figures.get(Metric.RATE) <= 1000, figures::toString);
        }
    }

    @Test
    void nettyApplicationsOnBothKindsOfChannel() throws Exception {
        for (Map<String, String> channels : List.of(Map.<String, String>of(), Map.of(Channels.TRANSPORT, "tcp"))) {
            assertMeasures(Metric.RATE, inThisJvm(new GrpcContender(), STREAM.with(channels)));
            assertMeasures(Metric.BANDWIDTH, inThisJvm(new GrpcContender(), LARGE.with(channels)));
            assertMeasures(Metric.BANDWIDTH, inThisJvm(new NettyFileContender(), LARGE.with(channels)));
        }
    }

    @Test
    void netty() throws Exception {
        assertMeasures(Metric.RTT_P50, inThisJvm(new NettyContender(), PING));
        assertMeasures(Metric.RATE, inThisJvm(new NettyContender(), STREAM.with(NettyContender.PACKED, "true")));
        assertMeasures(Metric.BANDWIDTH, inThisJvm(new NettyContender(), Work.stream(1 << 20)));
        assertMeasures(Metric.BANDWIDTH, inThisJvm(new NettyContender(), LARGE.with(NettyContender.COMPOSITE, "true")));
    }

    @Test
    void connects() throws Exception {
        for (Work work : List.of(PING, PING.with(ConnectLoop.FROM_OUTSIDE, "true"))) {
            assertMeasures(Metric.RTT_P50, inThisJvm(new WeftConnectContender(), work));
            assertMeasures(Metric.RTT_P50, inThisJvm(new NettyConnectContender(), work));
        }
    }

    @Test
    void aeronInTwoJvms() throws Exception {
        // Small terms, which fit the /dev/shm of a container.
        Lab lab = new Lab(Duration.ZERO, BRIEFLY, List.of("-Daeron.ipc.term.buffer.length=1m"));
        try {
            assertMeasures(Metric.RATE, AeronContender.pair(lab).run(STREAM, BRIEFLY));
        } finally {
            lab.dismantle();
        }
    }
}
