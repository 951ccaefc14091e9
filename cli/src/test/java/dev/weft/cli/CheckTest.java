package dev.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.Connection;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.cli.load.Responder;
import dev.weft.testkit.Faults;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code weft check}, on sound transports and on one that misbehaves. */
class CheckTest {
    private static final String QUICKLY = "--seconds 0 --timeout 60";

    @TempDir
    Path folder;

    private Faults faults;

    @BeforeEach
    void offerThePlugin() throws IOException {
        faults = FaultyPlugin.install(folder);
    }

    @Test
    void aSoundHostPassesOnEachTransportAndSaysWhatItLeftOut() throws IOException {
        Run run = check(QUICKLY + " --json --set transports=faulty,tcp").expect(0);
        for (String name : new String[] {"faulty", "tcp"}) {
            assertEquals("ok", finding(run, name).path("verdict").asText());
            assertTrue(finding(run, name).path("bytes").asLong() > 8 << 20, run::toString);
        }
        assertTrue(faults.bytesCarried() > finding(run, "faulty").path("bytes").asLong());
        assertEquals("skipped", finding(run, "shm").path("verdict").asText());
        assertEquals(
                "add shm to the setting transports",
                finding(run, "shm").path("remedy").asText());
    }

    @Test
    void aNetworkTransportIsCheckedOnItsDevice() {
        FaultyPlugin.makeCable();
        check(QUICKLY + " --set transports=faulty --set max-message-size=70000")
                .expect(0)
                .prints("mem0 -> mem0");
    }

    @Test
    void damageOnTheWayOutIsFoundEvenIfTheWayBackWouldUndoIt() {
        FaultyPlugin.outward = flippingTheLastBit(length -> length > 8000);
        FaultyPlugin.homeward = FaultyPlugin.outward;
        check(QUICKLY + " --set transports=faulty,tcp")
                .expect(1)
                .prints("a message reached the peer damaged: byte 8190 of 8191 was")
                .prints("remedy: leave this transport out")
                .prints("tcp        ok")
                .complains("the check failed on faulty\n");
    }

    @Test
    void damageOnTheWayBackIsFound() {
        FaultyPlugin.homeward = flippingTheLastBit(length -> length > 100_000);
        check(QUICKLY + " --set transports=faulty").expect(1).prints("a message came from the peer damaged: byte ");
    }

    @Test
    void damageToFramesThatExactlyFillTheMtuIsFound() {
        FaultyPlugin.outward = flippingTheLastBit(length -> length == 1500);
        check("--seconds 600 --timeout 60 --set transports=faulty").expect(1).prints("reached the peer damaged");
    }

    @Test
    void aStallIsFoundWithTheSizeAtWhichItBegins() {
        faults.dropLargerThan(3000);
        check("--seconds 0 --timeout 2 --set transports=faulty")
                .expect(1)
                .prints("stalled: a message of 4,095 bytes had no answer")
                .prints("up to 2,049 bytes passed")
                .prints("the same MTU");
    }

    @ParameterizedTest
    @ValueSource(strings = {"LOUD", "SILENT"})
    void aBrokenLinkIsAFaultAlthoughTheSessionMendsIt(Faults.Cut how) {
        faults.cutAfter(100_000, how);
        check(QUICKLY + " --set transports=faulty").expect(1).prints("the link was lost, and replaced");
    }

    @Test
    void aTransportThatDoesNotAnswerIsAFault() {
        faults.unplug();
        check(QUICKLY + " --set transports=faulty --set connect-timeout=500ms")
                .expect(1)
                .prints("faulty     FAILED   no path");
    }

    @Test
    void aPeerIsCheckedOnEachTransportThatItOffers() throws IOException {
        FaultyPlugin.outward = flippingTheLastBit(length -> length > 8000);
        try (Node server = server("faulty,tcp")) {
            Run run = check(QUICKLY + " --json --set transports=faulty,shm,tcp " + serve(server, new Responder()))
                    .expect(1);
            assertEquals("failed", finding(run, "faulty").path("verdict").asText());
            assertEquals("skipped", finding(run, "shm").path("verdict").asText());
            assertEquals("ok", finding(run, "tcp").path("verdict").asText());
            assertEquals("FAILED", run.json().path("errorCode").asText());
        }
    }

    @Test
    void aPeersTransportThatDoesNotAnswerIsAFaultThoughConnectionsWouldFallBack() {
        try (Node server = server("faulty,tcp")) {
            String peer = serve(server, new Responder());
            faults.unplug();
            check(QUICKLY + " --set transports=faulty,tcp --set connect-timeout=2s " + peer)
                    .expect(1)
                    .prints("faulty     FAILED   no path")
                    .prints("tcp        ok");
        }
    }

    @Test
    void aPeerThatOnlyEchoesOrIsGoneDoesNotPass() {
        String peer;
        try (Node server = server("tcp")) {
            peer = serve(server, Connection::send);
            check(QUICKLY + " --set transports=tcp " + peer).expect(1).prints("the peer only echoes");
            check(QUICKLY + " --set transports=faulty " + peer).expect(1).complains("no transport could be tested");
        }
        check(QUICKLY + " --set transports=faulty,tcp " + peer)
                .expect(1)
                .prints("faulty     skipped  the peer was not reached")
                .prints("tcp        FAILED");
        check("nonsense").expect(2).complains("bad address");
    }

    private Run check(String arguments) {
        return Run.weft("check " + arguments, "--plugins", folder);
    }

    private static Node server(String transports) {
        return Weft.builder()
                .provider(new FaultyPlugin())
                .set("transports", transports)
                .open();
    }

    private static String serve(Node server, MessageHandler handler) {
        return server.listen("tcp://127.0.0.1:0", handler).peer();
    }

    private static Consumer<byte[]> flippingTheLastBit(IntPredicate ofLength) {
        return bytes -> {
            if (ofLength.test(bytes.length)) {
                bytes[bytes.length - 1] ^= 1;
            }
        };
    }

    private static JsonNode finding(Run run, String name) throws IOException {
        return run.json()
                .path("transports")
                .valueStream()
                .filter(finding -> finding.path("name").asText().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
