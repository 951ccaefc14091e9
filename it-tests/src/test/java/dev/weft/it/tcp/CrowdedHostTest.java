package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.NodeAddress;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hosts of containers, with hundreds of devices that lead to no peer. */
class CrowdedHostTest extends TcpFixture {
    private static final int TWO_SCREENS = 100;

    @TempDir
    Path folder;

    private static void addVeths(Namespace host, int pairs) {
        host.sh(
                "for i in $(seq " + pairs + "); do",
                "  echo link add v$i type veth peer name w$i; echo link set v$i up; echo link set w$i up",
                "done | ip -batch -");
        Wait.until(
                () -> host.sh("ip -o -6 address show scope link").lines().count() > 2L * pairs,
                () -> "the veths get no addresses");
    }

    private static void assertShort(Result reach) {
        assertTrue(reach.out().lines().count() <= TWO_SCREENS, reach::toString);
    }

    @Test
    void devicesWithOnlyLinkLocalAddressesAreNeitherOfferedNorTried() throws IOException {
        makeHosts();
        addVeths(a, 200);
        addVeths(b, 200);
        Child info = start(weft("info", "--json").on(a));
        String peer = serveOnB();

        assertEquals(3, NodeAddress.parse(peer).entries().size());
        Result reach = weft("reach", peer).on(a).run().expectStatus(0).expectText("399 more interfaces");
        assertShort(reach);
        assertEquals(
                1,
                reach.out().lines().filter(line -> line.contains("confirmed")).count(),
                reach::toString);

        // The file grows with the devices, and not with their square.
        String saved = info.awaitExit().expectStatus(0).out();
        assertTrue(saved.length() < 400 * 1000, () -> saved.length() + " characters");
        Files.writeString(folder.resolve("a.json"), saved);
        Files.writeString(
                folder.resolve("b.json"),
                weft("info", "--json").on(b).run().expectStatus(0).out());
        assertShort(weft("reach", "a.json", "b.json").inFolder(folder).run().expectStatus(0));
    }

    @Test
    void hundredsOfAddressesLeaveANodeAddressSmallAndCrowdOutNoLink() {
        makeHosts();
        for (Namespace host : List.of(a, b)) {
            addVeths(host, 30);
            host.sh(
                    "for i in $(seq 30); do for j in $(seq 10); do",
                    "  echo address add 10." + (host.equals(a) ? 1 : 2) + ".$i.$j/24 dev v$i",
                    "done; done | ip -batch -");
        }
        // Its name sorts last, and it has the default route, as an uplink does.
        b.sh("ip link set b0 down", "ip link set b0 name wan", "ip link set wan up");
        b.awaitUp("wan");
        a.awaitUp("a0");
        b.sh("ip route add default via 10.9.0.1");
        String peer = serveOnB();

        assertTrue(peer.length() < 1500, peer);
        assertShort(weft("reach", peer).on(a).run().expectStatus(0).expectText("wan 10.9.0.2:7000"));
    }
}
