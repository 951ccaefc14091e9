package dev.weft.bench;

import static dev.weft.bench.Metric.RTT_P50;
import static dev.weft.bench.Target.atMost;

import java.io.IOException;
import java.util.List;

/** A TCP connect with one echo, between two namespaces on a veth pair, and between two that also have many more. */
final class ConnectSuite implements Suite {
    private static final int VETHS = 1000;
    private static final String PLAIN = "plain";
    private static final String CROWDED = "crowded";
    private static final Work ECHO = Work.roundTrips(64)
            .with("transports", "tcp")
            .with(WeftContender.URI, "tcp://0.0.0.0:0")
            .with(WeftConnectContender.HOST, "10.9.0.2");

    @Override
    public String name() {
        return "connect";
    }

    @Override
    public void setUp(Lab lab) throws IOException, InterruptedException {
        for (String hosts : List.of(PLAIN, CROWDED)) {
            // Sockets in TIME_WAIT would use up the local ports within seconds, and connect would time their search.
            lab.run("sh", "-ec", """
                    ip netns add $0-a
                    ip netns add $0-b
                    ip link add a0 netns $0-a type veth peer name b0 netns $0-b
                    ip -n $0-a address add 10.9.0.1/24 dev a0
                    ip -n $0-b address add 10.9.0.2/24 dev b0
                    for end in a b; do
                      ip -n $0-$end link set lo up
                      ip -n $0-$end link set ${end}0 up
                      ip netns exec $0-$end sh -c 'echo 1000 >/proc/sys/net/ipv4/tcp_max_tw_buckets'
                    done
                    until ip -n $0-a link show a0 | grep -q 'state UP'; do sleep 0.05; done
                    """, hosts);
        }
        // As on a host of containers, each is up and has only a link-local address.
        for (String host : List.of(CROWDED + "-a", CROWDED + "-b")) {
            lab.run("ip", "netns", "exec", host, "sh", "-ec", """
                    echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
                    echo 0 >/proc/sys/net/ipv6/conf/default/router_solicitations
                    for i in $(seq $(($0 / 2))); do
                      echo link add v$i type veth peer name w$i; echo link set v$i up; echo link set w$i up
                    done | ip -batch -
                    until [ $(grep -c ' [vw][0-9]*$' /proc/net/if_inet6) -eq $0 ]; do sleep 0.2; done
                    """, VETHS);
        }
    }

    @Override
    public List<Row> rows(Lab lab) {
        Work outside = ECHO.with(ConnectLoop.FROM_OUTSIDE, "true");
        JvmPair weft = weft(lab, PLAIN);
        JvmPair netty = between(PLAIN, lab.pair(NettyConnectContender.class, NettyContender.jvmOptions()));
        return List.of(
                Row.of(
                        "loop",
                        "Connect and one echo, from the worker",
                        RTT_P50,
                        atMost(3),
                        weft.trial("Weft", ECHO),
                        netty.trial(NettyContender.name(), ECHO)),
                Row.of(
                                "veths",
                                "Connect and one echo, with 1,000 veths on both hosts",
                                RTT_P50,
                                atMost(1.5),
                                weft(lab, CROWDED).trial("Weft", ECHO),
                                weft.trial("Weft without them", ECHO))
                        .with(Row.Trait.ANY_JDK, Row.Trait.SLOW),
                Row.of(
                        "thread",
                        "Connect and one echo, from another thread",
                        RTT_P50,
                        atMost(3),
                        weft.trial("Weft", outside),
                        netty.trial(NettyContender.name(), outside)));
    }

    private static JvmPair weft(Lab lab, String hosts) {
        return between(hosts, lab.pair(WeftConnectContender.class, List.of()));
    }

    private static JvmPair between(String hosts, JvmPair pair) {
        return pair.launchedBy(
                List.of("ip", "netns", "exec", hosts + "-b"), List.of("ip", "netns", "exec", hosts + "-a"));
    }
}
