package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import dev.weft.usnic.transport.UsnicProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Verdicts against a real kernel's routes and rules. */
class UsnicRoutesTest {
    @RegisterExtension
    final Network network = new Network();

    /** Its 10.9.0.1 on a0 reaches 10.21 by a rule, 10.22 by a second next hop, 10.23 by a1 and 10.24 on the link. */
    private Namespace host() {
        Namespace router = network.host();
        Namespace host = network.host();
        host.link("a0", "10.9.0.1/24", router, "r0", "10.9.0.2/24");
        host.link("a1", "10.8.0.1/24", router, "r1", "10.8.0.2/24");
        host.sh(
                "ip rule add from 10.9.0.1 table 7",
                "ip route add 10.21.0.0/16 via 10.9.0.2 table 7",
                "ip route add 10.22.0.0/16 nexthop via 10.8.0.2 weight 1 nexthop via 10.9.0.2 weight 255",
                "ip route add 10.23.0.0/16 via 10.8.0.2",
                "ip route add 10.24.0.0/16 dev a0");
        return host;
    }

    @Test
    void aUsnicTakesEveryRouteThatLeavesByItsInterface() {
        Command verdicts = LibfabricBuild.SYSTEM
                .useWithTestProvider(Command.java(Verdicts.class, "usnic", "usnic_0"))
                .env("FAKE_USNIC_ADDRESS", "10.9.0.1");

        assertEquals(
                "ROUTED ROUTED no-route DIRECT no-route ",
                verdicts.on(host()).run().expectStatus(0).out());
    }

    @Test
    void aSocketTakesEveryRoute() {
        Command verdicts = LibfabricBuild.SYSTEM.use(Command.java(Verdicts.class, "udp", "a0"));

        assertEquals(
                "ROUTED ROUTED ROUTED DIRECT no-route ",
                verdicts.on(host()).run().expectStatus(0).out());
    }

    /** Prints a provider's verdicts from one device on 10.21.0.1 to 10.25.0.1. */
    static final class Verdicts {
        private Verdicts() {}

        public static void main(String[] args) throws IOException {
            try (Node node = Weft.builder()
                    .set("usnic.provider", args[0])
                    .set("transports", "usnic")
                    .open()) {
                InterfaceDescription local = node.describe().transports().stream()
                        .flatMap(transport -> transport.interfaces().stream())
                        .filter(description -> description.device().equals(args[1]))
                        .findFirst()
                        .orElseThrow();
                for (int net = 21; net <= 25; net++) {
                    ByteBuffer peer =
                            ByteBuffer.wrap(local.addresses().get(0).bytes().clone());
                    peer.put(1, InetAddress.getByName("10." + net + ".0.1").getAddress());
                    Reachability verdict =
                            new UsnicProvider().reach(local, new Address("", peer.array()), Locality.REMOTE);
                    System.out.print((verdict.isPlausible() ? verdict.evidence().name() : verdict.code()) + " ");
                }
            }
        }
    }
}
