package dev.weft.it.ibping;

import static org.junit.jupiter.api.Assertions.*;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Result;
import dev.weft.it.harness.Wait;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code weft ibping} against the stock tool, on a simulated subnet. The stock server runs on beta. */
class IbpingTest {
    private static final String TIME = "\\d+\\.\\d{3}";
    private static final String PATIENT = "-t20000";
    private static Child fabric;
    private static Child stockServer;
    private static String onNode;
    /** The name that the stock server gives. */
    private static String host;

    @BeforeAll
    static void startSubnet() {
        String script = Path.of(System.getProperty("project.root"), "it-tests/lab/ibsim-fabric")
                .toString();
        fabric = Command.of(script, "sh", "-c", "echo \"ready $IBSIM_ON_NODE\"; read -r _")
                .start();
        String first =
                fabric.await("^(ready \\S+|ibsim-fabric: .* is missing.*)$").group(1);
        assumeFalse(first.contains("is missing"), first);
        onNode = first.substring("ready ".length());
        stockServer = Command.of("stdbuf", "-oL", "ibping", "-S", "-d")
                .under(onNode, "--server", "beta")
                .start();
        stockServer.await("starting to serve");
        try (Child ping = stock("-c1", "-f", "12").start()) {
            host = ping.await("^--- (\\S+) \\(Lid 12\\)").group(1);
        }
    }

    @AfterAll
    static void stopSubnet() {
        if (stockServer != null) {
            stockServer.close();
        }
        if (fabric.isAlive()) {
            fabric.tell("");
        }
        fabric.awaitExit();
    }

    private static Command stock(String... arguments) {
        return Command.of("ibping", PATIENT).with(arguments).under(onNode, "alpha");
    }

    private static Command ours(String... arguments) {
        return Command.weft("ibping").with(arguments).under(onNode, "alpha");
    }

    private static Child ourServer(String node, String... arguments) {
        Child server = Command.weft("ibping", "-S", "--json")
                .with(arguments)
                .under(onNode, "--server", node)
                .start();
        server.await("^answering on ibsim0:1, LID");
        return server;
    }

    private static String withoutTimes(Result result) {
        return result.expectStatus(0).out().replaceAll(TIME, "T").replaceAll("time \\d+ ms", "time N ms");
    }

    @Test
    void ourClientPrintsWhatTheStockOneDoesByLid() {
        try (Child expected = stock("-c", "2", "12").start()) {
            Result actual = ours("-c", "2", PATIENT, "12").run();

            assertEquals(withoutTimes(expected.awaitExit()), withoutTimes(actual));
            assertFalse(actual.err().contains("WARN"), actual::toString);
            actual.expectText("Pong from " + host + " (Lid 12): time ", "2 packets transmitted, 2 received, 0% ");
        }
    }

    @Test
    void ourClientResolvesAGuidAndItsTimesAddUp() {
        Result result = ours("--Guid", "-ff", "-c", "1", "--count", "0x200", "--C", "ibsim0", "--P", "1")
                .with("--s", "1", "--timeout", "20000", "--verbose", "--json", "0x300001")
                .run();

        JsonNode json = result.expectStatus(0)
                .expectText("pinging Lid 12 from ibsim0:1")
                .json();
        assertEquals(host, json.get("host").asText());
        assertEquals(512, json.get("received").asInt());
        long inFlight = json.at("/rttNanos/mean").asLong() * 512;
        assertTrue(inFlight > 512 * 1000 && inFlight <= json.get("elapsedNanos").asLong(), result::toString);
    }

    @Test
    void theStockClientReachesOurServerByLidAndGuid() {
        try (Child server = ourServer("gamma")) {
            stock("-c1", "13").run().expectText("Pong from " + host + " (Lid 13): time ", "1 received");
            stock("-c50", "-f", "-G", "0x400001").run().expectText("(Lid 13)", "50 packets transmitted, 50 received");

            server.signal("TERM");

            assertEquals(
                    51,
                    server.awaitExit().expectStatus(0).json().get("answered").asInt());
        }
    }

    @Test
    void bothEndsMustUseOneOui() {
        try (Child server = ourServer("delta", "-o", "0x123456", "-d")) {
            ours("-c1", "-t50", "14").run().expectStatus(1).expectText("0 received, 100% packet loss");
            ours("-c1", PATIENT, "--oui", "0x123456", "14")
                    .run()
                    .expectStatus(0)
                    .expectText("1 received");

            server.await("Answered LID 11");
            assertEquals(1, server.count("Answered"));
        }
    }

    @Test
    void ctrlCPrintsTheSummary() {
        try (Child client = ours(PATIENT, "12").interruptible().start()) {
            Wait.until(() -> client.count("^Pong") > 0 || !client.isAlive(), client::toString);
            client.signal("INT");

            List<String> lines =
                    client.awaitExit().expectStatus(0).out().lines().toList();
            assertLinesMatch(
                    List.of(
                            "",
                            "--- " + host + " (Lid 12) ibping statistics ---",
                            "\\d+ packets transmitted, \\d+ received, 0% packet loss, time \\d+ ms",
                            "rtt min/avg/max = " + TIME + "/" + TIME + "/" + TIME + " ms"),
                    lines.subList(lines.size() - 4, lines.size()));
        }
    }

    @Test
    void failuresSayWhy() {
        ours("-c2", "-f", "--err_show", "99")
                .run()
                .expectStatus(1)
                .expectText("---  (Lid 99)", "= 0.000/0.000/0.000 ms", "no answer from Lid 99 to ping 2");
        ours("-G", PATIENT, "0000:0000:0077:0001").run().expectStatus(1).expectText("0x0000000000770001", "no path");
        ours("-C", "mlx9", "12")
                .run()
                .expectStatus(1)
                .expectText("no InfiniBand port on mlx9")
                .expectNoStackTrace();
    }
}
