package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code weft info} makes of real and saved hosts. */
class InventoryTest extends TcpFixture {
    @TempDir
    Path folder;

    private static JsonNode info(Command command) {
        return command.with("--json").run().expectStatus(0).json();
    }

    private static JsonNode device(JsonNode info, String name) {
        return row(info, "interfaces", "device", name);
    }

    private static List<String> usable(JsonNode info) {
        return rows(info, "interfaces")
                .filter(row -> row.get("usable").asBoolean())
                .map(row -> row.get("device").asText())
                .toList();
    }

    private void save(String file, String text) throws IOException {
        Files.createDirectories(folder.resolve(file).getParent());
        Files.writeString(folder.resolve(file), text + "\n");
    }

    @Test
    void aNameMatchesExactlyAndAGlobMatchesMore() {
        makeHosts();
        a.link("bond0", "10.9.1.1/24", b, "b1", "");
        a.link("bond0.7", "10.9.7.1/24", b, "b7", "");
        assertEquals(
                List.of("bond0"),
                usable(info(weft("info").set("interfaces=bond0").on(a))));
        assertEquals(
                List.of("bond0", "bond0.7"),
                usable(info(weft("info").set("interfaces=bond0*").on(a))));
    }

    @Test
    void aLiveHostAndItsSavedCopyAgreeOnDeadLinksMembersAndRoutes() {
        makeHosts();
        addSecondLink();
        a.link("port0", "", b, "b2", "");
        a.bridge("br0", "10.9.2.1/24", "port0");
        a.sh("ip route add default via 10.9.1.2", "ip address add fd00::1/64 dev a1");
        b.sh("ip link set b0 down");
        Wait.until(() -> a.sh("ip link show a0").contains("NO-CARRIER"), () -> "a0 keeps its carrier");
        a.sh(
                "for file in /proc/net/dev /proc/net/route /proc/net/ipv6_route /proc/net/fib_trie /proc/net/if_inet6"
                        + " $(find /sys/class/net/*/ -maxdepth 1 -type f); do",
                "  mkdir -p '" + folder + "'${file%/*}; cat $file >'" + folder + "'$file || true",
                "done",
                "cp -P /sys/class/net/port0/master '" + folder + "/sys/class/net/port0/'");

        JsonNode live = info(weft("info").on(a));
        JsonNode saved = info(weft("info").set("host.root=" + folder));

        assertEquals(List.of("a1", "br0", "lo"), usable(live));
        assertContains(device(live, "a0").get("reason").asText(), "down", "no carrier");
        assertContains(device(live, "port0").get("reason").asText(), "member of br0");
        assertTrue(device(live, "a1").get("defaultRoute").asBoolean());
        assertFalse(device(live, "br0").get("defaultRoute").asBoolean());
        assertEquals("reported", device(live, "a1").get("speedSource").asText());
        assertEquals(live.get("interfaces"), saved.get("interfaces"));
    }

    @Test
    void theSysOfAnotherNamespaceIsNotBelieved() {
        makeHosts();
        // The inner namespace has an a0 of its own, and inherits a /sys that shows the outer a0.
        String inner = "ip link set lo up; ip link add a0 mtu 1400 type veth peer name x0;"
                + " ip address add 10.8.0.1/24 dev a0; ip link set x0 up; ip link set a0 up;"
                + " until ip link show a0 | grep -q 'state UP'; do sleep 0.1; done; exec \"$@\"";
        JsonNode info = info(weft("info")
                .under("unshare", "--net", "sh", "-ec", "PATH=$PATH:/usr/sbin; " + inner, "sh")
                .on(a));
        assertEquals(1400, device(info, "a0").get("mtu").asInt());
        assertEquals("assumed", device(info, "a0").get("speedSource").asText());
        assertTrue(usable(info).containsAll(List.of("a0", "lo")), info::toString);
    }

    @Test
    void aBondIsOneInterfaceAndSenselessSpeedsAreAssumed() throws IOException {
        save("sys/class/net/bond0/speed", "200000");
        save("sys/class/net/bond0/bonding/slaves", "p0 p1");
        save("sys/class/net/p0/speed", "100000");
        save("sys/class/net/p1/speed", "100000");
        save("proc/net/if_inet6", "fd000000000000000000000000000001 04 40 00 80 bond0");
        List<String> speeds = List.of("-1", "0", "65535", "4294967295");
        for (int i = 0; i < speeds.size(); i++) {
            save("sys/class/net/eth" + i + "/speed", speeds.get(i));
        }
        save("sys/class/net/eth4/speed/unreadable", "");
        save("sys/class/net/eth5/speed", "0");

        JsonNode info = info(weft("info").set("host.root=" + folder, "tcp.speed-mbps=eth5=25000"));

        assertEquals(List.of("bond0"), usable(info));
        assertEquals(200_000, device(info, "bond0").get("speedMbps").asInt());
        assertContains(device(info, "p0").get("reason").asText(), "member of bond0");
        assertContains(device(info, "p1").get("reason").asText(), "member of bond0");
        for (int i = 0; i < 5; i++) {
            assertEquals(100, device(info, "eth" + i).get("speedMbps").asInt());
            assertEquals("assumed", device(info, "eth" + i).get("speedSource").asText());
        }
        assertEquals(25_000, device(info, "eth5").get("speedMbps").asInt());
        assertEquals("configured", device(info, "eth5").get("speedSource").asText());
        assertEquals("true", device(info, "bond0").at("/properties/mtuAssumed").asText());
        String text =
                weft("info").set("host.root=" + folder).run().expectStatus(0).out();
        assertTrue(text.lines().anyMatch(line -> line.matches("tcp +bond0 +usable +unknown .*")), text);
    }

    @Test
    void savedDescriptionsAreJudgedWithoutTheirHosts() throws IOException {
        makeHosts();
        Namespace c = network.host();
        b.link("b1", "", c, "c0", "fd00::3/64");
        a.sh("ip route add default via 10.9.0.2 table 100", "ip rule add from 10.9.0.1 lookup 100");
        Map<String, Namespace> hosts = Map.of("a.json", a, "b.json", b, "c.json", c);
        for (Map.Entry<String, Namespace> host : hosts.entrySet()) {
            save(host.getKey(), info(weft("info").on(host.getValue())).toString());
        }
        network.close();

        JsonNode pair = weft("reach", "a.json", "b.json", "--json")
                .inFolder(folder)
                .run()
                .expectStatus(0)
                .json();
        assertEquals(
                List.of("a0 plausible", "b0 plausible"),
                rows(pair, "paths")
                        .filter(path -> path.get("chosen").asBoolean())
                        .map(path -> path.get("local").asText() + " "
                                + path.get("verdict").asText())
                        .toList());
        assertContains(pair.toString(), "unless a routing rule overrides that, which a saved description cannot tell");
        weft("reach", "a.json", "b.json", "c.json")
                .inFolder(folder)
                .run()
                .expectStatus(1)
                .expectText("4 of 6 pairs", "a0 has only IPv4, and fd00::3 is IPv6");
    }
}
