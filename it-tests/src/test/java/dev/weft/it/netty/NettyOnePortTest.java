package dev.weft.it.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.OnePort;
import dev.weft.it.harness.Wait;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A Netty server with a boss and many loops needs only the port that it binds. */
class NettyOnePortTest {
    private static final int LOOPS = 32;

    @RegisterExtension
    final Network network = new Network();

    @Test
    void allLoopsShareOnePortAndTheirChannelsRedialItAlsoAfterARestart() {
        Namespace a = network.host();
        Namespace b = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        OnePort firewall = new OnePort(b);
        Child server = network.start(peer().on(b));
        server.awaitListening();
        Child client = network.start(peer().with("10.9.0.2").on(a));
        client.tell("echo");
        client.await("^echoed");
        server.await("^child on", LOOPS);
        assertEquals(
                LOOPS,
                server.out()
                        .lines()
                        .filter(line -> line.startsWith("child on"))
                        .distinct()
                        .count(),
                server::toString);
        assertEquals(List.of("7000"), firewall.listening());

        firewall.resetLinks();
        client.tell("echo");
        client.await("^echoed", 2);
        client.await("moved to tcp .*10.9.0.2:7000.*: failover", LOOPS);
        assertEquals(Set.of("7000"), Set.copyOf(firewall.inUse()));
        assertEquals(LOOPS, server.count("^child on"), server::toString);

        // Only this port can answer, so a channel that redialled another would end with PEER_TIMEOUT.
        firewall.stopResetting();
        client.signal("STOP");
        Wait.until(() -> isStopped(client), client::toString);
        server.kill();
        network.start(peer().on(b)).awaitListening();
        client.signal("CONT");
        client.await("^failed", LOOPS);
        assertEquals(LOOPS, client.count("^failed: PEER_RESTARTED"), client::toString);
    }

    /** Threads run on for a moment after the signal. */
    private static boolean isStopped(Child child) {
        return Command.of("sh", "-c", "grep -h State: /proc/" + child.pid() + "/task/*/status")
                .run()
                .out()
                .lines()
                .allMatch(state -> state.contains("stopped"));
    }

    private static Command peer() {
        return Command.java(EchoPeer.class, Integer.toString(LOOPS)).jvmOptions("-Dweft.transports=tcp");
    }
}
