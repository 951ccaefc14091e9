package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Peers that die, stop, restart or vanish, under traffic. */
class PeerFailureTest extends TcpFixture {
    private static final String ENDED = "^(dialled|accepted) (closed|failed).*";

    private Child server;
    private Child client;

    private void connect(String peerTimeout) {
        makeHosts();
        server = start(witness("peer-timeout=" + peerTimeout).on(b), "listen " + B);
        client = start(witness("peer-timeout=" + peerTimeout).on(a));
        client.tell("connect " + server.awaitListening());
        client.await("^connected");
    }

    private void stream() {
        client.tell("stream");
        client.await("^streaming");
    }

    @ParameterizedTest
    @CsvSource({"KILL, 30s, PEER_GONE", "STOP, 4s, PEER_TIMEOUT"})
    void aDiallerNamesAListenerThatIsGone(String signal, String peerTimeout, String code) {
        connect(peerTimeout);
        stream();
        server.signal(signal);
        assertContains(client.await(ENDED).group(), "failed: " + code, "10.9.0.2:7000");
    }

    @ParameterizedTest
    @CsvSource({"KILL, 30s, PEER_GONE", "STOP, 4s, PEER_TIMEOUT"})
    void aListenerNamesADiallerThatIsGoneAndServesTheNext(String signal, String peerTimeout, String code) {
        connect(peerTimeout);
        stream();
        client.signal(signal);
        assertContains(server.await(ENDED).group(), "failed: " + code, "10.9.0.1:");
        if (signal.equals("STOP")) {
            client.signal("CONT");
            assertContains(client.await(ENDED).group(), "failed: PEER_", "10.9.0.2:7000");
            client.tell("connect " + B);
            client.await("^connected", 2);
        } else {
            weft("ping", B, "-c", "1").on(a).run().expectStatus(0);
        }
    }

    @Test
    void aPauseOfEitherSideIsSurvived() {
        connect("30s");
        stream();
        for (Child paused : List.of(server, client)) {
            paused.signal("STOP");
            Wait.sleep(Duration.ofMillis(1500));
            paused.signal("CONT");
        }
        client.tell("finish");
        assertEquals("dialled closed", client.await(ENDED).group());
        assertEquals("accepted closed", server.await(ENDED).group());
    }

    @Test
    void aRestartedPeerIsNotMistakenForTheOldOne() {
        connect("10m");
        stream();
        Child successor = start(witness().on(b));
        // An awake dialler would be refused before the successor listens.
        client.signal("STOP");
        server.kill();
        successor.tell("listen " + B);
        successor.awaitListening();
        client.signal("CONT");
        assertContains(client.await(ENDED).group(), "failed: PEER_RESTARTED", "10.9.0.2:7000", "restarted");
        assertEquals(0, successor.count("^accepted"), successor::toString);
    }

    @Test
    void anIdlePeerThatLosesItsAddressIsNamedByBothEnds() {
        connect("3s");
        b.sh("ip address flush dev b0");
        long start = System.nanoTime();
        assertContains(client.await(ENDED).group(), "failed: PEER_TIMEOUT", "10.9.0.2:7000");
        assertContains(server.await(ENDED).group(), "failed: PEER_TIMEOUT", "10.9.0.1:");
        Duration waited = Duration.ofNanos(System.nanoTime() - start);
        assertTrue(waited.toSeconds() < 15, waited::toString);
    }
}
