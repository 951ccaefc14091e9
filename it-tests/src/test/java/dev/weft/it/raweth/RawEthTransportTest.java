package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The transport, with a process on each host. */
class RawEthTransportTest extends RawEthFixture {
    @Test
    void nodesOnAVlanShareADeviceAndUseTheSmallerMtu() {
        a.sh("ip link set a0 mtu 9000");
        b.sh("ip link set b0 mtu 700");
        Child dump = network.start(
                Command.weft("raweth", "dump", "-d", "b0", "-n", "1").on(b));
        List<Child> servers = Stream.generate(() -> network.start(Command.weft("serve", "raweth://b0")
                        .set("raweth.vlan=7", "workers=2")
                        .on(b)))
                .limit(2)
                .toList();
        dump.await("^listening ");
        List<Child> clients = servers.stream()
                .map(server -> network.start(
                        Command.weft("ping", server.awaitListening(), "-c", "3", "-f", "-s", "100000", "--json")
                                .set("transports=raweth", "raweth.vlan=7", "raweth.vlan-priority=5")
                                .on(a)))
                .toList();
        for (Child client : clients) {
            assertEquals(
                    3, client.awaitExit().expectStatus(0).json().get("received").asInt());
        }
        dump.awaitExit().expectText("type 0x88b5", "id 7, priority 5");
    }

    @Test
    void withoutCapNetRawTheErrorSaysHowToGrantIt() {
        Command.weft("serve", "raweth://b0")
                .under("setpriv", "--bounding-set", "-net_raw")
                .on(b)
                .run()
                .expectStatus(1)
                .expectText("needs CAP_NET_RAW", "AmbientCapabilities=CAP_NET_RAW")
                .expectNoStackTrace();
    }

    @Test
    void anMlx4WithoutSteeringNamesItsModuleParameter() {
        String error = withVerbs(Command.weft("serve", "raweth://b0"))
                .set("raweth.adapters=b0=mlx4_0:1")
                .on(b)
                .run()
                .expectNoStackTrace()
                .err();
        assertTrue(error.contains("no flow steering") && error.contains("log_num_mgm_entry_size=-1"), error);
    }
}
