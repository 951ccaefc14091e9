package dev.weft.it.usnic;

import static org.junit.jupiter.api.Assertions.*;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kills, stops and cuts off processes that stream over libfabric's udp provider between two hosts. */
class UsnicSoakTest {
    private static final String SERVER = "usnic://10.9.0.2:7000";

    @RegisterExtension
    final Network network = new Network();

    private Namespace a;
    private Namespace b;

    @BeforeEach
    void connectHosts() {
        a = network.host();
        b = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
    }

    private static Command weft(Namespace host, String transports, String... arguments) {
        return LibfabricBuild.SYSTEM
                .use(Command.weft(arguments))
                .set("usnic.provider=udp", "transports=" + transports)
                .on(host);
    }

    private Child serve(String uri, String transports) {
        Child server = network.start(weft(b, transports, "serve", uri));
        server.awaitListening();
        return server;
    }

    /** Returns once a verified stream is flowing over UDP. It runs until it is interrupted. */
    private Child stream(String uri, String transports, String... settings) {
        long before = datagramsReceived();
        Child client = network.start(
                weft(a, transports, "perf", uri, "--test", "bandwidth", "-s", "20000", "--seconds", "3000")
                        .with("--verify", "--json")
                        .set(settings));
        awaitTraffic(client, before);
        return client;
    }

    private void awaitTraffic(Child client, long before) {
        Wait.until(() -> !client.isAlive() || datagramsReceived() > before + 5000, client::toString);
        assertTrue(client.isAlive(), client::toString);
    }

    private long datagramsReceived() {
        return Long.parseLong(
                b.sh("awk '/^Udp: [0-9]/ { print $2 }' /proc/net/snmp").strip());
    }

    private static JsonNode finishIntact(Child client) {
        client.signal("TERM");
        Result result = client.awaitExit().expectStatus(0);
        JsonNode json = result.json();
        assertTrue(json.get("messages").asLong() > 0, result::toString);
        for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
            assertEquals(0, json.get(fault).asLong(), result::toString);
        }
        return json;
    }

    @Test
    void aStreamSurvivesPausesOfEitherEnd() {
        Child server = serve(SERVER, "usnic");
        Child client = stream(SERVER, "usnic");

        for (int round = 0; round < Soak.count(2, 100); round++) {
            Child paused = round % 2 == 0 ? server : client;
            paused.signal("STOP");
            Wait.sleep(Duration.ofMillis(700 + round * 137L % 1500));
            paused.signal("CONT");
            awaitTraffic(client, datagramsReceived());
        }

        assertEquals("usnic", finishIntact(client).get("transport").asText());
    }

    @Test
    void aKilledServerIsNamedAndItsPortCanBeUsedAgain() {
        Child server = serve(SERVER, "usnic");
        for (int round = 0; round < Soak.count(1, 20); round++) {
            Child killed = stream(SERVER, "usnic");
            killed.kill();
            Child client = stream(SERVER, "usnic");

            server.kill();

            server = serve(SERVER, "usnic");
            client.awaitExit()
                    .expectStatus(1)
                    .expectText("10.9.0.2", "restarted")
                    .expectNoStackTrace();
            assertFalse(client.err().contains("peer-timeout"), client::toString);
        }
    }

    @Test
    void aKilledDiallerIsNamed() {
        Child server = network.start(weft(b, "usnic", "serve", SERVER).set("peer-timeout=6s"));
        server.awaitListening();

        stream(SERVER, "usnic").kill();

        server.await("10\\.9\\.0\\.1.* within peer-timeout");
    }

    @Test
    void aConnectionMovesToUsnicByItselfAndBackToTcpWhenThatIsCut() {
        serve("tcp://10.9.0.2:7000", "usnic,tcp");
        Child client = stream("tcp://10.9.0.2:7000", "usnic,tcp");
        awaitTraffic(client, datagramsReceived());

        b.filter("b0", "meta l4proto udp drop");
        String segments = "awk '/^Tcp: [0-9]/ { print $11 }' /proc/net/snmp";
        long before = Long.parseLong(b.sh(segments).strip());
        Wait.until(() -> !client.isAlive() || Long.parseLong(b.sh(segments).strip()) > before + 2000, client::toString);

        assertEquals("tcp", finishIntact(client).get("transport").asText());
    }
}
