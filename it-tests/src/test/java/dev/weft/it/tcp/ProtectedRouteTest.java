package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.TcpProxy;
import dev.weft.it.harness.Tunnel;
import dev.weft.it.harness.Wait;
import dev.weft.it.harness.Witness;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A connection stays on the proxy or tunnel through which it was dialled, though B is also reachable directly. */
class ProtectedRouteTest extends TcpFixture {
    private static final String IN_TUNNEL = "tcp://10.7.0.2:7000";
    /** Makes the direct link rank before every other. */
    private static final String FAST_LINK = "tcp.speed-mbps=a0=100000,b0=100000";

    @BeforeEach
    void makeTwoHosts() {
        makeHosts();
    }

    private Child proxy(Namespace host, String from, int port, String to) {
        Child proxy = start(Command.java(TcpProxy.class, from, Integer.toString(port), to, "7000")
                .on(host));
        proxy.awaitListening();
        return proxy;
    }

    private static String open(Child client, String peer) {
        int before = client.count("^(dialled open|failed)");
        client.tell("connect " + peer);
        return client.await("^(dialled open|failed).*", before + 1).group();
    }

    private static void assertAllFinishOn(Child client, int connections, String path) {
        client.tell("finish");
        client.await("^dialled (closed|failed)", connections);
        assertEquals(connections, client.count("^dialled closed"), client::toString);
        assertEquals(
                client.count("^dialled (open|moved)"),
                client.count("^dialled (open|moved): " + path + ".*allow-bypass"),
                client::toString);
    }

    @Test
    void aProxyKeepsEveryWorkersConnectionsThroughAPauseAndAnOutage() {
        Child server =
                start(weft("serve", EVERYWHERE).set("workers=2", FAST_LINK).on(b));
        Child client = start(witness(FAST_LINK).on(a));
        // The server offers this very address and port too, as its own loopback.
        Child proxy = proxy(a, "127.0.0.1", 7000, "10.9.0.2");
        server.awaitListening();
        for (int i = 0; i < 2; i++) {
            assertContains(open(client, proxy.awaitListening()), "stays on the proxy", "allow-bypass = true");
        }
        client.tell("stream");
        client.await("^streaming", 2);

        server.signal("STOP");
        Wait.sleep(Duration.ofMillis(700));
        server.signal("CONT");
        int moves = client.count("^dialled moved");
        proxy.tell("drop");
        client.await("^dialled moved", moves + 2);
        // Long enough for the two searches after which a connection moves to a better path.
        Wait.sleep(Duration.ofSeconds(2));
        assertAllFinishOn(client, 2, "tcp lo .* 127.0.0.1:7000: ");
    }

    @Test
    void reachSaysSoAndTheSettingFreesIt() {
        Child server = start(weft("serve", EVERYWHERE).set(FAST_LINK).on(b));
        Child free = start(witness("allow-bypass=true", FAST_LINK).on(a));
        Child narrow = start(witness("interfaces=a0").on(a));
        String front = proxy(a, "127.0.0.1", 9000, "10.9.0.2").awaitListening();
        server.awaitListening();

        JsonNode paths =
                weft("reach", front, "--json").on(a).run().expectStatus(0).json();
        JsonNode chosen = rows(paths, "paths")
                .filter(row -> row.get("chosen").asBoolean())
                .findFirst()
                .orElseThrow();
        assertContains(chosen.toString(), "127.0.0.1:9000", "stays on the proxy", "allow-bypass");
        assertEquals(
                List.of("b0 10.9.0.2:7000"),
                rows(paths, "paths")
                        .filter(row -> row.path("code").asText().equals("bypass"))
                        .map(row -> row.get("remote").asText())
                        .toList());

        assertContains(open(free, front), "tcp a0 ", "10.9.0.2:7000");
        assertContains(open(narrow, front), "NO_PATH", "would bypass the proxy", "allow-bypass");
    }

    @Test
    void aProxyOnThePeersHostIsNoticedThoughAddressAndPortAgree() {
        Child server = start(weft("serve", EVERYWHERE).on(b));
        Child client = start(witness().on(a));
        proxy(b, "10.9.0.2", 15006, "10.9.0.2");
        b.nft("""
                table ip sidecar {
                  chain inbound {
                    type nat hook prerouting priority dstnat
                    tcp dport 7000 redirect to 15006
                  }
                }""");
        server.awaitListening();
        assertContains(open(client, B), "stays on the proxy at 10.9.0.2:7000");
    }

    @Test
    void sharedMemoryAndTlsNeedNoProxy(@TempDir Path folder) {
        String[] tls =
                Keys.settings(folder).entrySet().stream().map(Object::toString).toArray(String[]::new);
        Child plainServer = start(Command.weft("serve", EVERYWHERE).on(a));
        Child plainClient = start(Command.java(Witness.class).on(a));
        Child server = start(weft("serve", EVERYWHERE).set(tls).set(FAST_LINK).on(b));
        Child client = start(witness(tls).set(FAST_LINK).on(a));
        String toA = proxy(a, "127.0.0.1", 9000, "127.0.0.1").awaitListening();
        String toB = proxy(a, "127.0.0.1", 9001, "10.9.0.2").awaitListening();
        plainServer.awaitListening();
        server.awaitListening();

        assertContains(open(plainClient, toA), "dialled open: shm ");
        assertContains(open(client, toB), "dialled open: tcp a0 ", "10.9.0.2:7000");
    }

    @Test
    void aTunKeepsItsConnectionsWhileItIsDownOrHasLostItsRoute() {
        Tunnel.join(network, "tun", a, "10.7.0.1/24", b, "10.7.0.2/24");
        // Whenever the tunnel has no route, this one leads to the same address in the clear.
        a.sh("ip route add default via 10.9.0.2");
        Child client = start(witness(FAST_LINK).on(a));
        serveOnB("workers=2", FAST_LINK);
        for (int i = 0; i < 2; i++) {
            assertContains(open(client, IN_TUNNEL), "stays on the tunnel vpn0");
        }
        client.tell("stream");
        client.await("^streaming", 2);

        // Only new links could get through by a0, so the connections have to search.
        b.filter("b0", "ip saddr 10.7.0.1 drop");
        a.sh("ip route del 10.7.0.0/24");
        Wait.sleep(Duration.ofMillis(1500));
        a.sh("ip link set vpn0 down");
        Wait.sleep(Duration.ofSeconds(1));
        a.sh("ip link set vpn0 up");
        assertAllFinishOn(client, 2, "tcp vpn0 10.7.0.1:");

        String direct = open(client, B);
        assertTrue(direct.startsWith("dialled open: tcp a0 ") && !direct.contains("allow-bypass"), direct);
    }

    @Test
    void aTunnelThatOnlyARoutingRuleLeadsToCounts() {
        Tunnel.join(network, "tun", a, "10.7.0.1/24", b, "10.7.0.2/24");
        a.sh("ip route add default dev vpn0 table 52", "ip rule add to 10.9.0.2 lookup 52");
        Child client = start(witness().on(a));
        serveOnB();
        assertContains(open(client, B), " 10.7.0.1:", "stays on the tunnel vpn0");
    }

    @Test
    void aTapCountsAtEitherEnd() {
        Tunnel.join(network, "tap", a, "10.7.0.1/24", b, "10.7.0.2/24");
        // C has no tunnel of its own: A is its gateway to B's, and to B's other address as well.
        Namespace c = network.host();
        c.link("c0", "10.6.0.3/24", a, "a1", "10.6.0.1/24");
        a.sh("echo 1 >/proc/sys/net/ipv4/ip_forward");
        b.sh("ip route add 10.6.0.0/24 via 10.7.0.1");
        c.sh("ip route add default via 10.6.0.1");
        Child onA = start(witness(FAST_LINK).on(a));
        Child onC = start(witness().on(c));
        serveOnB(FAST_LINK);

        assertContains(open(onA, IN_TUNNEL), "tcp vpn0 ", "stays on the tunnel vpn0");
        assertContains(open(onC, IN_TUNNEL), "10.7.0.2:7000", "stays on the peer's tunnel vpn0");
    }
}
