package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.CPU;
import static dev.weft.bench.Metric.GARBAGE;
import static dev.weft.bench.Metric.MEMORY;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Metric.RTT_P50;
import static dev.weft.bench.Row.Trait.ANY_JDK;
import static dev.weft.bench.Row.Trait.ONCE;
import static dev.weft.bench.Row.Trait.SLOW;
import static dev.weft.bench.Target.atLeast;
import static dev.weft.bench.Target.atMost;
import static dev.weft.bench.Target.below;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** TCP on loopback, against C, UCX, Netty and iperf3. */
final class TcpSuite implements Suite {
    private static final Map<String, String> TCP = Map.of("transports", "tcp");
    private static final Map<String, String> SPIN = Map.of("transports", "tcp", "progress", "spin");
    private static final Work PING = Work.roundTrips(64);
    private static final Work SMALL = Work.stream(64);
    private static final Work LARGE = Work.stream(1 << 20);
    // One whole period of heartbeats at the default peer-timeout.
    private static final String IDLE_SECONDS = "10";

    @Override
    public String name() {
        return "tcp";
    }

    @Override
    public Optional<Work> charted() {
        return Optional.of(PING.with(SPIN));
    }

    @Override
    public List<Row> rows(Lab lab) {
        return Stream.of(
                        latency(lab),
                        rate(lab),
                        bandwidth(lab),
                        fresh(lab),
                        WeftMemoryContender.rows(lab, SPIN, "tcp"),
                        idle(lab))
                .flatMap(List::stream)
                .toList();
    }

    private static List<Row> latency(Lab lab) {
        JvmPair jvms = lab.weftRoundTrips();
        Trial spin = jvms.trial("Weft", PING.with(SPIN));
        Trial sleep = jvms.trial("Weft", PING.with(TCP).with("progress", "sleep"));
        Trial adaptive = jvms.trial("Weft", PING.with(TCP));
        Trial floor = Trial.of("C, spinning", length -> spinningC(lab, length));
        Trial ucx = new UcxTrial(lab, "tcp", PING).trial();
        Trial netty = NettyContender.pair(lab).trial(NettyContender.name(), PING);
        Trial calls = jvms.trial("Weft", PING.with(TCP).by(WeftCallContender.class));
        return List.of(
                Row.of("spin-c", "64 B round trip, spin", RTT_P50, atMost(1.15), spin, floor),
                Row.of("spin-ucx", "64 B round trip, spin", RTT_P50, below(1), spin, ucx),
                Row.of("sleep", "64 B round trip, sleep", RTT_P50, atMost(1), sleep, netty),
                Row.of("adaptive", "64 B round trip, default", RTT_P50, atMost(0.6), adaptive, netty),
                Row.of(
                        "call",
                        "64 B call, default",
                        RTT_P50,
                        atMost(1.15),
                        calls,
                        jvms.trial("Weft, plain messages", PING.with(TCP))));
    }

    private static List<Row> rate(Lab lab) {
        Trial trySend = lab.weftStreams().trial("Weft", SMALL.with(TCP));
        Trial send = lab.weftStreams().trial("Weft", SMALL.with(TCP).by(WeftSendContender.class));
        JvmPair nettyJvms = NettyContender.pair(lab);
        Trial netty = nettyJvms.trial(NettyContender.name(), SMALL);
        Trial packed = nettyJvms.trial(NettyContender.name() + ", packed", SMALL.with(NettyContender.PACKED, "true"));
        return List.of(
                Row.of("rate", "64 B rate, trySend", RATE, atLeast(3), trySend, netty),
                Row.of("rate-send", "64 B rate, send from another thread", RATE, atLeast(1), send, netty),
                Row.of("rate-packed", "64 B rate, trySend", RATE, Target.NONE, trySend, packed),
                Row.of("garbage", "Garbage a message, trySend and receive", GARBAGE, below(1), trySend));
    }

    private static List<Row> bandwidth(Lab lab) {
        Trial weft = lab.weftStreams().trial("Weft", LARGE.with(TCP));
        String title = "1 MiB messages";
        return List.of(
                Row.of("bandwidth-iperf", title, BANDWIDTH, atLeast(0.9), weft, new Iperf(lab).trial()),
                Row.of("bandwidth-ucx", title, BANDWIDTH, atLeast(1.5), weft, new UcxTrial(lab, "tcp", LARGE).trial()));
    }

    private static List<Row> fresh(Lab lab) {
        Trial large = fresh(lab, LARGE);
        String when = " in seconds 2 to 4 of a fresh JVM";
        return Stream.of(
                        Row.of("fresh", "1 MiB messages" + when, BANDWIDTH, atLeast(0.9), large, warm(lab, LARGE)),
                        Row.of(
                                "fresh-iperf",
                                "1 MiB messages" + when,
                                BANDWIDTH,
                                atLeast(0.9),
                                large,
                                new Iperf(lab).trial()),
                        Row.of(
                                "fresh-rate",
                                "64 B rate" + when,
                                RATE,
                                atLeast(0.9),
                                fresh(lab, SMALL),
                                warm(lab, SMALL)))
                .map(row -> row.with(SLOW))
                .toList();
    }

    private static Trial fresh(Lab lab, Work work) {
        return lab.pair(WeftContender.class, List.of())
                .freshTrial("Weft", work.with(TCP), Duration.ofSeconds(1), Duration.ofSeconds(3));
    }

    private static Trial warm(Lab lab, Work work) {
        return lab.weftStreams().trial("Weft, warm", work.with(TCP));
    }

    private static List<Row> idle(Lab lab) {
        Work plain = PING.with(TCP);
        Work alone = plain.by(WeftIdleContender.class);
        Work crowded = alone.with(WeftIdleContender.CONNECTIONS, "5000");
        JvmPair jvms = lab.weftRoundTrips();
        Trial cost = Trial.of("Weft", length -> {
            // Quick heartbeats get their code compiled, which is no part of the steady cost.
            jvms.run(crowded.with("peer-timeout", "3s").with(WeftIdleContender.COST_SECONDS, "1"), length);
            return jvms.run(crowded.with(WeftIdleContender.COST_SECONDS, IDLE_SECONDS), length);
        });
        return List.of(
                Row.of(
                                "idle-busy",
                                "64 B round trip among 5,000 idle connections",
                                RTT_P50,
                                atMost(1.2),
                                jvms.trial("Weft", crowded, plain).rehearsed(),
                                jvms.trial("Weft, no others", alone, plain))
                        .with(ANY_JDK, SLOW),
                Row.of("idle-memory", "5,000 idle connections, memory each", MEMORY, atMost(8 * 1024), cost)
                        .with(ANY_JDK, ONCE),
                Row.of("idle-cpu", "5,000 idle connections, share of a core", CPU, atMost(0.02), cost)
                        .with(ANY_JDK, ONCE));
    }

    private static Map<Metric, Double> spinningC(Lab lab, Duration length) throws IOException, InterruptedException {
        String median = lab.run(lab.compile("tcp-floor.c"), PING.size(), length.toNanos() / 4, length.toNanos());
        return Map.of(RTT_P50, Double.parseDouble(median));
    }

    private static final class Iperf {
        private final Lab lab;
        private String name = "iperf3";

        Iperf(Lab lab) {
            this.lab = lab;
        }

        Trial trial() {
            return new Trial(() -> name, length -> {}, this::run);
        }

        private Map<Metric, Double> run(Duration length) throws IOException, InterruptedException {
            int port = lab.freePort();
            long wholeSeconds = Math.max(1, length.plusMillis(500).toSeconds());
            try (Child server = lab.start("iperf3", "-s", "-1", "-4", "-B", "127.0.0.1", "-p", port)) {
                server.awaitListening(port);
                JsonNode result = new ObjectMapper()
                        .readTree(lab.run(
                                "iperf3", "-c", "127.0.0.1", "-p", port, "-l", LARGE.size(), "-t", wholeSeconds, "-J"));
                name = result.requiredAt("/start/version").asText();
                return Map.of(
                        BANDWIDTH,
                        result.requiredAt("/end/sum_received/bits_per_second").asDouble() / Byte.SIZE);
            }
        }
    }
}
