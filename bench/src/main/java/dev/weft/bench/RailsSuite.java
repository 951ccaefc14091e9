package dev.weft.bench;

import static dev.weft.bench.Metric.BANDWIDTH;
import static dev.weft.bench.Metric.PAUSE;
import static dev.weft.bench.Metric.RTT_P99;
import static dev.weft.bench.Target.atLeast;
import static dev.weft.bench.Target.atMost;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** TCP between two namespaces on two veth pairs, which report the same speed and are shaped to less. */
final class RailsSuite implements Suite {
    private static final List<String> ON_CLIENT = List.of("ip", "netns", "exec", "rails-a");
    private static final List<String> ON_SERVER = List.of("ip", "netns", "exec", "rails-b");
    private static final Map<String, String> SETTINGS =
            Map.of("transports", "tcp", WeftContender.URI, "tcp://0.0.0.0:0");
    private static final Work STREAM = Work.stream(1 << 20).with(SETTINGS);
    private static final int FULL_MBPS = 1000;
    private static final int SLOW_MBPS = 250;
    private static final String CUT = """
            for end in a b; do ip netns exec rails-$end nft "add table netdev cut
              add chain netdev cut in { type filter hook ingress device $end${1#a} priority 0; policy drop; }"
            done""";

    @Override
    public String name() {
        return "rails";
    }

    @Override
    public void setUp(Lab lab) throws IOException, InterruptedException {
        lab.run("sh", "-ec", """
                for end in a b; do
                  ip netns add rails-$end
                  ip -n rails-$end link set lo up
                  ip netns exec rails-$end sh -c 'echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6'
                done
                for n in 0 1; do
                  ip link add a$n netns rails-a type veth peer name b$n netns rails-b
                  ip -n rails-a address add 10.9.$n.1/24 dev a$n
                  ip -n rails-b address add 10.9.$n.2/24 dev b$n
                  ip -n rails-a link set a$n up
                  ip -n rails-b link set b$n up
                  until ip -n rails-a link show a$n | grep -q 'state UP'; do sleep 0.05; done
                done""");
    }

    @Override
    public List<Row> rows(Lab lab) {
        JvmPair streams = lab.weftStreams().launchedBy(ON_SERVER, ON_CLIENT);
        Trial two = shaped(lab, FULL_MBPS, streams.trial("Weft", STREAM));
        Trial one = shaped(lab, FULL_MBPS, streams.trial("Weft, one lane", STREAM.with("max-lanes", "1")));
        Trial ucx = new UcxTrial(lab, "tcp", STREAM)
                .between(ucxOn(ON_SERVER, "b"), ucxOn(ON_CLIENT, "a"), "10.9.0.2")
                .trial();
        Trial sum = streams.trial("Weft, each alone", STREAM)
                .doing(length -> Map.of(BANDWIDTH, alone(streams, "a0", length) + alone(streams, "a1", length)));

        Work call = Work.roundTrips(64).with(SETTINGS).with("max-lanes", "1").by(WeftBesideContender.class);
        return Stream.of(
                        Row.of("two", "1 MiB messages on two 1 Gb/s rails", BANDWIDTH, atLeast(1.9), two, one),
                        Row.of(
                                "two-ucx",
                                "1 MiB messages on two 1 Gb/s rails",
                                BANDWIDTH,
                                atLeast(1),
                                two,
                                shaped(lab, FULL_MBPS, ucx)),
                        Row.of(
                                "unequal",
                                "Rails of 1 Gb/s and 250 Mb/s, against their sum",
                                BANDWIDTH,
                                atLeast(0.9),
                                shaped(lab, SLOW_MBPS, streams.trial("Weft", STREAM)),
                                shaped(lab, SLOW_MBPS, sum)),
                        cut(lab, streams, "cut-first", "Longest pause when the first of two lanes is cut", 0),
                        cut(lab, streams, "cut-second", "Longest pause when the second of two lanes is cut", 1),
                        Row.of(
                                "beside",
                                "64 B call beside 32 MiB replies on 1 Gb/s, p99",
                                RTT_P99,
                                atMost(1.5),
                                shaped(lab, FULL_MBPS, streams.trial("Weft", call)),
                                shaped(
                                        lab,
                                        FULL_MBPS,
                                        streams.trial(
                                                "Weft, second connection",
                                                call.with(WeftBesideContender.APART, "true")))))
                .map(row -> row.with(Row.Trait.ANY_JDK, Row.Trait.SLOW))
                .toList();
    }

    private static Row cut(Lab lab, JvmPair jvms, String id, String title, int lane) {
        Work work = Work.stream(256 << 10).with(SETTINGS).by(WeftCutContender.class);
        Work cut = work.with(WeftCutContender.COMMAND, CUT).with(WeftCutContender.LANE, Integer.toString(lane));
        Trial trial = shaped(lab, FULL_MBPS, jvms.trial("Weft", cut, work));
        return Row.of(id, title, PAUSE, atMost(100e6), trial);
    }

    private static double alone(JvmPair jvms, String device, Duration length) throws IOException, InterruptedException {
        return Objects.requireNonNull(
                jvms.run(STREAM.with("client:interfaces", device), length).get(BANDWIDTH));
    }

    private static List<String> ucxOn(List<String> host, String end) {
        String devices = "UCX_NET_DEVICES=" + end + "0," + end + "1";
        return Stream.concat(host.stream(), Stream.of("env", devices)).toList();
    }

    /** Returns {@code trial} on whole links, of which the second has {@code secondMbps}. */
    private static Trial shaped(Lab lab, int secondMbps, Trial trial) {
        Callable<AutoCloseable> links = () -> {
            lab.run("sh", "-ec", """
                    for end in a b; do
                      tc -n rails-$end qdisc replace dev ${end}0 root tbf rate %dmbit burst 128k latency 20ms
                      tc -n rails-$end qdisc replace dev ${end}1 root tbf rate %dmbit burst 128k latency 20ms
                    done""".formatted(FULL_MBPS, secondMbps));
            return () -> lab.run("sh", "-ec", "for end in a b; do ip netns exec rails-$end nft flush ruleset; done");
        };
        Trial.Preparation preparation = length -> {
            links.call().close();
            trial.preparation().prepare(length);
        };
        // A message takes up to 34 ms on these links.
        return new Trial(trial.name(), preparation, trial.body()).under(links).longer(3);
    }
}
