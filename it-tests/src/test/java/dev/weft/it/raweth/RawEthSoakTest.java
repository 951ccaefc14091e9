package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import dev.weft.it.harness.Witness;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Cut links, and peers that die or stop, under traffic. */
class RawEthSoakTest extends RawEthFixture {
    private static final String ENDED = "^(dialled|accepted) (closed|failed).*";

    private Child server;
    private Child client;

    @Test
    void nothingIsLostOnTheWayToTcpAndBack() {
        a.link("a1", "10.9.1.1/24", b, "b1", "10.9.1.2/24");
        // Raw frames stay off the second link, and TCP has no address on the first.
        a.filter("a1", "ether type 0x88b5 drop");
        b.filter("b1", "ether type 0x88b5 drop");
        String uri = "tcp://10.9.1.2:7000";
        listening(Command.weft("serve", uri)
                .set("transports=raweth,tcp", "interfaces=b0,b1")
                .on(b));
        Child perf = network.start(Command.weft("perf", uri, "--test", "rate", "-s", "3000", "--verify", "--json")
                .with("--warmup", "0", "--seconds", "3000")
                .set("transports=raweth,tcp")
                .on(a));
        // On a busy machine the rings may take so long that it starts on TCP, and moves up later.
        if (!perf.await("^Measuring.*").group().contains("raweth")) {
            awaitMoveTo(perf, "raweth");
        }
        int cuts = Soak.count(4, 100);
        for (int i = 0; i < cuts; i++) {
            Wait.sleep(Duration.ofMillis(100));
            boolean leavingRaw = i % 2 == 0;
            if (!leavingRaw) {
                b.cut("b1");
            } else if (i % 4 == 0) {
                a.cut("a0");
            } else {
                b.sh("ip link set b0 down");
            }
            awaitMoveTo(perf, leavingRaw ? "tcp" : "raweth");
            b.filter("b1", "ether type 0x88b5 drop");
            b.sh("ip link set b0 up");
            a.restore("a0");
            a.awaitUp("a0");
            b.awaitUp("b0");
        }
        perf.signal("TERM");
        JsonNode result = perf.awaitExit().expectStatus(0).json();
        assertTrue(
                result.get("messages").asLong() > 0 && result.get("failovers").asInt() >= cuts, result::toString);
        for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
            assertEquals(0, result.get(fault).asLong(), fault);
        }
        System.out.println(cuts + " cuts, " + result.get("failovers") + " failovers, longest pause "
                + result.get("longestPauseNanos").asLong() / 1_000_000 + " ms");
    }

    private static void awaitMoveTo(Child perf, String transport) {
        Wait.until(
                () -> !perf.isAlive()
                        || perf.err()
                                .lines()
                                .filter(line -> line.contains("path changed"))
                                .reduce((earlier, later) -> later)
                                .filter(last -> last.contains(" to " + transport + " "))
                                .isPresent(),
                () -> "no move to " + transport + ": " + perf);
        assertTrue(perf.isAlive(), perf::toString);
    }

    private void stream(String peerTimeout) {
        server = network.start(witness(peerTimeout).on(b));
        client = network.start(witness(peerTimeout).on(a));
        server.tell("listen raweth://b0");
        client.tell("connect " + server.awaitListening());
        client.tell("stream");
        client.await("^streaming");
    }

    private static Command witness(String peerTimeout) {
        return Command.java(Witness.class).set("transports=raweth", "peer-timeout=" + peerTimeout);
    }

    @ParameterizedTest
    @MethodSource("deaths")
    void theSurvivorNamesAPeerThatIsGone(String signal, boolean listenerGoes) {
        stream("4s");
        (listenerGoes ? server : client).signal(signal);
        String end = (listenerGoes ? client : server).await(ENDED).group();
        assertTrue(end.contains("failed: PEER_TIMEOUT") && end.contains(listenerGoes ? MAC_B : MAC_A), end);
    }

    static Stream<Arguments> deaths() {
        return Stream.of(
                        Arguments.of("KILL", true),
                        Arguments.of("STOP", false),
                        Arguments.of("KILL", false),
                        Arguments.of("STOP", true))
                .limit(Soak.count(2, 4));
    }

    @Test
    void aPauseOfEitherSideIsSurvived() {
        stream("60s");
        for (Child paused : List.of(server, client)) {
            paused.signal("STOP");
            Wait.sleep(Duration.ofMillis(800));
            paused.signal("CONT");
        }
        client.tell("finish");
        assertEquals("dialled closed", client.await(ENDED).group());
        assertEquals("accepted closed", server.await(ENDED).group());
    }
}
