package dev.weft.it.tcp;

import dev.weft.NodeAddress;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.tcp.TcpProvider;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** Two hosts with a {@link Prober} on each, which a class's tests share and wire anew. A dials, and B listens. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ProbedHosts {
    /** So that a slow answer does not make it settle for another path. */
    static final String PATIENT = "path-timeout=20s connect-timeout=60s probe-timeout=60s handshake-timeout=60s";

    final Network network = new Network();
    Namespace a;
    Namespace b;
    Child dialler;
    Child listener;

    @BeforeAll
    void start() {
        a = network.host();
        b = network.host();
        dialler = network.start(Command.java(Prober.class).on(a));
        listener = network.start(Command.java(Prober.class).on(b));
    }

    @AfterAll
    void stop() {
        network.close();
    }

    @BeforeEach
    void leaveOnlyLoopback() {
        for (Namespace host : List.of(a, b)) {
            host.sh(
                    "for name in $(ls /sys/class/net); do ip link del $name 2>/dev/null || true; done",
                    "nft flush ruleset",
                    "ip address flush dev lo scope global",
                    "for family in -4 -6; do",
                    "  while ip $family rule del priority 100 2>/dev/null; do :; done",
                    "  ip $family route flush table main 2>/dev/null || true",
                    "done",
                    "echo 0 >/proc/sys/net/ipv4/conf/all/rp_filter",
                    "echo 0 >/proc/sys/net/ipv4/conf/default/rp_filter");
        }
    }

    static String ask(Child prober, String... order) {
        int asked = prober.count("^answer: ");
        prober.tell(String.join(" ", order).strip());
        return prober.await("^answer: (.*)", asked + 1).group(1);
    }

    String listen(String... settings) {
        return ask(listener, "listen", TcpFixture.EVERYWHERE, PATIENT, String.join(" ", settings));
    }

    String connect(String peer, String... settings) {
        return ask(dialler, "connect", peer, PATIENT, String.join(" ", settings));
    }

    /** Returns the paths that answered, best first. */
    String reach(String peer) {
        return ask(dialler, "reach", peer, PATIENT);
    }

    static List<String> offered(String address) {
        return NodeAddress.parse(address).entries().stream()
                .map(entry -> new TcpProvider().format(entry.address()).replace(":7000", ""))
                .sorted()
                .toList();
    }

    void twoLinks() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "10.9.1.1/24", b, "b1", "10.9.1.2/24");
    }

    /** Gives B the address 10.8.0.2, which is on no subnet of A, and has it offer no other. */
    String listenBeyondTheLinks() {
        b.sh("ip address add 10.8.0.2/32 dev lo");
        return ask(listener, "listen", "tcp://10.8.0.2:7000", PATIENT);
    }
}
