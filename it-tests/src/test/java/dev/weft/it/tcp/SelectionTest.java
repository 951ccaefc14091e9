package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which path two hosts end up on, and what they say when there is none. */
class SelectionTest extends TcpFixture {
    private static final String OPEN = " open: tcp (\\S+) (\\S+) -> (\\S+) (\\S+): (.*)";

    /** Patient, so that a slow answer does not make it settle for another path. */
    private static JsonNode ping(Namespace from, String peer) {
        return weft("ping", peer, "-c", "1", "--json")
                .set("path-timeout=5s")
                .on(from)
                .run()
                .expectStatus(0)
                .json();
    }

    /** Gives each path eight times {@code path-timeout} to answer. */
    private static Command reach(String... arguments) {
        return weft("reach").with(arguments).set("path-timeout=750ms");
    }

    @Test
    void aBridgeAddressThatBothHostsHoldCostsNoWait() {
        makeHosts();
        for (Namespace host : List.of(a, b)) {
            host.link("guest0", "", network.host(), "eth0", "172.17.0.2/16");
            host.bridge("docker0", "172.17.0.1/16", "guest0");
        }
        // The bridges are the faster, and any wait for them would outlast the test.
        String fast = "tcp.speed-mbps=docker0=100000";
        Child client =
                start(witness(fast, "path-timeout=10m", "connect-timeout=1h").on(a));
        String peer = serveOnB(fast);
        client.tell("connect " + peer);

        Matcher path = client.await("^dialled" + OPEN);
        assertEquals("a0", path.group(1));
        assertEquals("the only plausible path", path.group(5));
        reach(peer).on(a).run().expectStatus(0).expectText("both hosts hold 172.17.0.1");
    }

    @Test
    void aListenerSaysThatItsHostsNameIsOnLoopback(@TempDir Path folder) throws IOException {
        makeHosts();
        Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.1.1 node-b\n127.0.0.1 localhost\n");
        Child server = start(
                witness().jvmOptions("-Djdk.net.hosts.file=" + hosts).on(b),
                "listen tcp://localhost:7001",
                "listen tcp://node-b:7000");
        server.await("^listening", 2);
        server.await("WARN.*node-b stands for 127.0.1.1 here, so this listener is on loopback");
        assertEquals(1, server.count("on loopback"), server::toString);
    }

    @Test
    void aBridgeCanBeTheOnlyNetwork() {
        makeHosts("", "10.9.0.2/24");
        a.bridge("docker0", "10.9.0.1/24", "a0");
        assertEquals("docker0", ping(a, serveOnB()).get("device").asText());
    }

    @Test
    void bothEndsAgreeOnTheBestPathWhateverTheSourceAddress() {
        makeHosts();
        addSecondLink();
        a.sh("ip address add 10.7.0.1/32 dev a1", "ip route replace 10.9.1.0/24 dev a1 src 10.7.0.1");
        b.sh("ip route add 10.7.0.1 dev b1");
        Child server = start(witness("tcp.speed-mbps=b0=1000").on(b), "listen " + EVERYWHERE);
        Child client = start(witness("path-timeout=20s", "connect-timeout=60s").on(a));
        server.awaitListening();
        client.tell("connect " + B);

        Matcher dialled = client.await("^dialled" + OPEN);
        Matcher accepted = server.await("^accepted" + OPEN);
        assertEquals("a1", dialled.group(1));
        assertContains(dialled.group(2), "10.7.0.1:");
        assertEquals(
                IntStream.of(3, 4, 1, 2, 5).mapToObj(dialled::group).toList(),
                IntStream.rangeClosed(1, 5).mapToObj(accepted::group).toList());
        assertEquals(1, server.count("^accepted"), server::toString);
    }

    @ParameterizedTest
    @CsvSource({"b0, refused", "b*, open", "10.9.0.0/24, refused", "10.9.0.0/16, open"})
    void theInterfacesSettingHoldsForADeviceThatComesUpLater(String allowed, String outcome) {
        makeHosts();
        start(witness("interfaces=" + allowed).on(b), "listen " + EVERYWHERE).awaitListening();
        addSecondLink();

        Child client = start(witness("interfaces=a1").on(a), "connect tcp://10.9.1.2:7000");

        String said = client.await("^(dialled open|failed).*").group();
        assertContains(
                said,
                outcome.equals("open")
                        ? "dialled open: tcp a1"
                        : "b1: excluded by the setting interfaces = " + allowed);
    }

    @Test
    void theDefaultRouteBreaksATieAndLoopbackWinsAtHome() {
        makeHosts();
        addSecondLink();
        a.sh("ip route add default via 10.9.1.2");
        String peer = serveOnB();
        assertEquals("a1", ping(a, peer).get("device").asText());
        assertEquals("lo", ping(b, B).get("device").asText());
    }

    @Test
    void aDeadPortIsListedAndALiveOneUsed() {
        makeHosts();
        addSecondLink();
        String peer = serveOnB();
        b.sh("ip link set b0 down");
        JsonNode paths = reach(peer, "--json").on(a).run().expectStatus(0).json();
        assertContains(row(paths, "paths", "local", "a0").get("reason").asText(), "no carrier");
        assertEquals(
                "a1", row(paths, "paths", "verdict", "confirmed").get("local").asText());
    }

    @Test
    void ipv6AloneConnectsAndAMismatchNamesBothFamilies() {
        makeHosts("fd00::1/64", "fd00::2/64");
        String peer = start(weft("serve", "tcp://[::]:7000").on(b)).awaitListening();
        assertEquals("[fd00::2]:7000", ping(a, peer).get("remoteAddress").asText());

        a.sh("ip address del fd00::1/64 dev a0", "ip address add 10.9.0.1/24 dev a0");
        Child client = start(witness().on(a), "connect " + peer, "connect tcp://[fd00::2]:7000");
        for (int attempt = 1; attempt <= 2; attempt++) {
            assertContains(
                    client.await("^failed: NO_PATH.*", attempt).group(), "a0 has only IPv4, and fd00::2 is IPv6");
        }
    }

    @Test
    void linkLocalAddressesConnectByNodeAddressAndByZone() {
        makeHosts("fe80::1/64", "fe80::2/64");
        Child client = start(witness().on(a));
        client.tell("connect " + serveOnB());
        client.tell("connect tcp://[fe80::2%a0]:7000");
        client.await("^(connected|failed)", 2);
        assertEquals(2, client.count("^dialled open: tcp a0 \\[fe80:.* -> b0 \\[fe80:"), client::toString);
    }

    @Test
    void aBlackHoleIsLeftForTheNextPathAndLoggedOnce() {
        makeHosts();
        addSecondLink();
        cut(1);
        Child client = start(witness("tcp.speed-mbps=a0=1000").on(a));
        String peer = serveOnB();
        for (int i = 0; i < 5; i++) {
            client.tell("connect " + peer);
        }
        long fastest = IntStream.rangeClosed(1, 5)
                .mapToLong(i -> Long.parseLong(
                        client.await("^connected in (\\d+) ms", i).group(1)))
                .min()
                .orElseThrow();

        assertTrue(fastest < 2000, client::toString);
        assertEquals(5, client.count("^dialled open: tcp a0 .*fallback, because tcp a1 .*no answer"), client::toString);
        assertEquals(1, client.count("WARN.*fallback"), client::toString);
    }

    @Test
    void aPeerBehindAPortMappingStaysReachableByItsUri() {
        a = network.host();
        b = network.host();
        Namespace router = network.host();
        a.link("a0", "10.9.0.1/24", router, "outer", "10.9.0.254/24");
        b.link("b0", "10.8.0.2/24", router, "inner", "10.8.0.254/24");
        a.sh("ip route add default via 10.9.0.254");
        b.sh("ip route add default via 10.8.0.254");
        router.sh("echo 1 >/proc/sys/net/ipv4/ip_forward");
        router.nft("""
                table ip gate {
                  chain mapping {
                    type nat hook prerouting priority dstnat
                    ip daddr 10.9.0.254 tcp dport 17000 dnat to 10.8.0.2:7000
                  }
                  chain guard {
                    type filter hook forward priority filter; policy drop
                    ct status dnat accept
                  }
                }""");
        // Each of the workers must be reached through the mapping.
        Child client = start(witness().on(a));
        serveOnB("workers=2");
        client.tell("connect tcp://10.9.0.254:17000");
        client.tell("connect tcp://10.9.0.254:17000");
        client.tell("stream");
        client.await("^streaming", 2);
        assertEquals(2, client.count("^dialled open: .* 10.9.0.254:17000: "), client::toString);

        router.cut("outer");
        Wait.sleep(Duration.ofSeconds(1));
        router.restore("outer");
        client.tell("finish");
        client.await("^dialled (closed|failed)", 2);
        assertEquals(2, client.count("^dialled closed"), client::toString);
    }

    @Test
    void reachNamesAnMtuThatTheWayBetweenLacks() {
        a = network.host();
        b = network.host();
        Namespace between = network.host();
        a.link("a0", "10.9.0.1/24", between, "port0", "");
        b.link("b0", "10.9.0.2/24", between, "port1", "");
        between.bridge("br0", "", "port0", "port1");
        a.sh("ip link set a0 mtu 9000");
        b.sh("ip link set b0 mtu 9000");
        between.sh("ip link set port0 mtu 9000");
        serveOnB();

        JsonNode narrow = reach(B, "--json").on(a).run().expectStatus(1).json();
        assertContains(row(narrow, "paths", "code", "mtu").get("reason").asText(), "small frames pass", "MTU of 9000");

        between.sh("ip link set port1 mtu 9000");
        JsonNode wide = reach(B, "--json").on(a).run().expectStatus(0).json();
        assertTrue(row(wide, "paths", "verdict", "confirmed").get("chosen").asBoolean());
    }
}
