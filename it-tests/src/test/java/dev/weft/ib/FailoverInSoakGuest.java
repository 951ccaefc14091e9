package dev.weft.ib;

import static dev.weft.ib.NodesInGuest.PATIENCE;
import static dev.weft.ib.NodesInGuest.assertTimesOut;
import static dev.weft.ib.NodesInGuest.impatientNode;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Cuts, pauses and a kill between processes. Under emulation even one of each takes minutes. */
class FailoverInSoakGuest {
    @Test
    void processesSurviveCutsAndPausesAndReportAKill() throws Exception {
        try (Child server = start("rxe1", Command.weft("serve", "tcp://198.51.100.2:0"))) {
            Wait.until(PATIENCE, () -> server.count("^listening ") > 0 || !server.isAlive(), server::toString);
            String peer = server.awaitListening();
            try (Child perf = start("rxe0", perf(peer).interruptible())) {
                int cuts = 10;
                for (int cut = 0; cut < cuts; cut++) {
                    awaitTrafficOnIb(perf);
                    int moves = perf.count("^path changed from ib .* to tcp");
                    SoftRoce.lose(100);
                    try {
                        perf.await("^path changed from ib .* to tcp", moves + 1);
                    } finally {
                        SoftRoce.stopLosing();
                    }
                }
                for (int round = 5; round > 0; round--) {
                    pause(server, perf);
                    pause(perf, perf);
                }
                awaitTrafficOnIb(perf);
                perf.signal("INT");
                JsonNode report = perf.awaitExit(PATIENCE).expectStatus(0).json();
                for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
                    assertEquals(0, report.required(fault).asLong(), report::toString);
                }
                assertTrue(report.required("failovers").asLong() >= 2L * cuts, report::toString);
            }
            try (Node node = impatientNode("rxe0")) {
                Connection connection =
                        node.connect(peer, (from, message) -> {}).get();
                server.kill();
                connection.send(new byte[1]);
                assertTimesOut(connection);
            }
        }
    }

    private static Command perf(String peer) {
        return Command.weft("perf", peer, "--test", "bandwidth", "-s", "150000", "--verify", "--json")
                .with("--warmup", "0", "--seconds", "800")
                .set("send-buffer=300KiB");
    }

    private static Child start(String adapter, Command command) {
        return command.set("transports=ib,tcp", "ib.devices=" + adapter, "path-timeout=1s", "suspect-timeout=1s")
                .set("probe-timeout=2m", "connect-timeout=2m", "handshake-timeout=2m", "peer-timeout=2m")
                .start();
    }

    private static void pause(Child process, Child perf) {
        awaitTrafficOnIb(perf);
        process.signal("STOP");
        Wait.sleep(Duration.ofMillis(1500));
        process.signal("CONT");
    }

    /** Waits for more packets than any probe of the path takes. */
    private static void awaitTrafficOnIb(Child perf) {
        long before = packetsReceived();
        Wait.until(PATIENCE, () -> packetsReceived() > before + 1000 || !perf.isAlive(), perf::toString);
        assertTrue(perf.isAlive(), perf::toString);
    }

    private static long packetsReceived() {
        return SoftRoce.counter(1, "rcvd_pkts");
    }
}
