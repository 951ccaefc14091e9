package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.GARBAGE;
import static dev.weft.bench.Metric.RATE;
import static dev.weft.bench.Metric.RTT_P50;
import static dev.weft.bench.Target.atLeast;
import static dev.weft.bench.Target.atMost;
import static dev.weft.bench.Target.below;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Raw Ethernet between two namespaces on a veth pair, against C on the same rings. Both spin. */
final class RawEthSuite implements Suite {
    static final String CLIENT_MAC = "02:00:00:00:00:0a";
    static final String SERVER_MAC = "02:00:00:00:00:0b";

    private static final int SIZE = 64;
    private static final int SMALLEST_FRAME = 60;
    private static final int ETHERNET_HEADER = 14;
    private static final List<String> ON_CLIENT = List.of("ip", "netns", "exec", "raweth-a");
    private static final List<String> ON_SERVER = List.of("ip", "netns", "exec", "raweth-b");
    private static final Map<String, String> SETTINGS =
            Map.of("transports", "raweth", "progress", "spin", WeftContender.URI, "raweth://b0");

    @Override
    public String name() {
        return "raweth";
    }

    @Override
    public void setUp(Lab lab) throws IOException, InterruptedException {
        lab.run("sh", "-ec", """
                ip netns add raweth-a
                ip netns add raweth-b
                ip link add a0 netns raweth-a address %s type veth peer name b0 netns raweth-b address %s
                ip -n raweth-a link set a0 up
                ip -n raweth-b link set b0 up
                until ip -n raweth-a link show a0 | grep -q 'state UP'; do sleep 0.05; done
                """.formatted(CLIENT_MAC, SERVER_MAC));
    }

    @Override
    public List<Row> rows(Lab lab) {
        Trial frames = pair(lab, RawFrameContender.class).trial("Weft", Work.stream(SMALLEST_FRAME));
        Trial framesInC = Trial.of("C", length -> Map.of(RATE, floor(lab, "count", "flood", SMALLEST_FRAME, length)));
        JvmPair jvms = pair(lab, WeftContender.class);
        Trial trips = jvms.trial("Weft", Work.roundTrips(SIZE).with(SETTINGS));
        Trial tripsInC = Trial.of(
                "C, with a send ring",
                length -> Map.of(RTT_P50, floor(lab, "echo", "ping", ETHERNET_HEADER + SIZE, length)));
        Trial plainTripsInC = Trial.of(
                "C, with a plain send",
                length -> Map.of(RTT_P50, floor(lab, "echo-plain", "ping-plain", ETHERNET_HEADER + SIZE, length)));
        Work stream = Work.stream(64 << 10).with(SETTINGS);
        Trial lossy = jvms.trial("Weft", stream).under(() -> loss(lab)).rehearsed();
        Trial clean = jvms.trial("Weft without loss", stream);
        return List.of(
                Row.of("frames", "64 B frames received", RATE, atLeast(0.9), frames, framesInC),
                Row.of(
                        "latency",
                        "Reliable 64 B round trip, against bare frames",
                        RTT_P50,
                        atMost(1.25),
                        trips,
                        tripsInC),
                Row.of(
                        "latency-plain",
                        "Reliable 64 B round trip, against bare frames",
                        RTT_P50,
                        atMost(1.2),
                        trips,
                        plainTripsInC),
                Row.of("garbage", "Garbage for each round trip", GARBAGE, below(1), trips),
                Row.of("frame-garbage", "Garbage for each frame", GARBAGE, below(1), frames),
                Row.of("loss", "Goodput with 1% loss each way", BANDWIDTH, atLeast(0.5), lossy, clean)
                        .with(Row.Trait.ANY_JDK));
    }

    private static JvmPair pair(Lab lab, Class<? extends Contender> contender) {
        return lab.pair(contender, List.of()).launchedBy(ON_SERVER, ON_CLIENT);
    }

    private static AutoCloseable loss(Lab lab) throws IOException, InterruptedException {
        onBothEnds(lab, """
                add table netdev loss
                add chain netdev loss in { type filter hook ingress device DEVICE priority 0; }
                add rule netdev loss in numgen random mod 100 lt 1 drop""");
        return () -> onBothEnds(lab, "flush ruleset");
    }

    private static void onBothEnds(Lab lab, String nftScript) throws IOException, InterruptedException {
        start(lab, ON_CLIENT, "nft", nftScript.replace("DEVICE", "a0")).output();
        start(lab, ON_SERVER, "nft", nftScript.replace("DEVICE", "b0")).output();
    }

    private static double floor(Lab lab, String serverRole, String clientRole, int size, Duration length)
            throws IOException, InterruptedException {
        Path program = lab.compile("raweth-floor.c");
        try (Child server = start(lab, ON_SERVER, program, serverRole, "b0", CLIENT_MAC, size)) {
            server.awaitLine("ready");
            String said = start(lab, ON_CLIENT, program, clientRole, "a0", SERVER_MAC, size, length.toNanos() / 1e9)
                    .output();
            return Double.parseDouble(said.isBlank() ? server.output() : said);
        }
    }

    private static Child start(Lab lab, List<String> where, Object... command) throws IOException {
        return lab.start(Stream.concat(where.stream(), Stream.of(command)).toArray());
    }
}
