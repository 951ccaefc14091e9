package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Soak;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Nodes on one bridge, all to all. */
class MeshSoakTest extends TcpFixture {
    @Test
    void theOthersFinishWhenOneIsKilled() {
        int size = Soak.count(4, 32);
        Namespace hub = network.host();
        hub.bridge("br0", "");
        List<Child> nodes = new ArrayList<>();
        for (int i = 1; i <= size; i++) {
            Namespace host = network.host();
            host.link("eth0", "10.9.0." + i + "/24", hub, "port" + i, "");
            hub.sh("ip link set port" + i + " master br0");
            nodes.add(start(witness().jvmOptions("-Xmx48m").on(host), "listen " + EVERYWHERE));
        }
        List<String> addresses = nodes.stream().map(Child::awaitListening).toList();
        for (int from = 0; from < size; from++) {
            for (int step = 1; step < size; step++) {
                nodes.get(from).tell("connect " + addresses.get((from + step) % size));
            }
        }
        nodes.forEach(node -> node.await("^(connected|failed)", size - 1));
        nodes.forEach(node -> node.tell("stream"));
        nodes.forEach(node -> node.await("^streaming", size - 1));

        nodes.remove(0).kill();
        nodes.forEach(node -> node.tell("finish"));

        for (Child node : nodes) {
            node.await("^(dialled|accepted) (closed|failed)", 2 * (size - 1));
            assertEquals(2 * (size - 2), node.count("^(dialled|accepted) closed"), node::toString);
            assertEquals(2, node.count("^(dialled|accepted) failed: PEER_GONE .* 10\\.9\\.0\\.1:"), node::toString);
            node.tell("exit");
        }
        nodes.forEach(node -> node.awaitExit().expectStatus(0));
    }
}
