package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code weft perf --verify} over two veths that fail in turn. */
class FailoverSoakTest extends TcpFixture {
    private static final Pattern CHANGE = Pattern.compile("path changed from .* to tcp (a\\d)");

    private Child startPerf(String test, String size, String... settings) {
        makeHosts();
        addSecondLink();
        serveOnB("workers=2");
        Child perf = start(weft("perf", B, "--test", test, "-s", size, "--verify", "--json")
                .with("--warmup", "0", "--seconds", "3000")
                .set(settings)
                .on(a));
        perf.await("^Measuring");
        return perf;
    }

    private static void awaitMoveTo(Child perf, String device) {
        Wait.until(
                () -> !perf.isAlive()
                        || CHANGE.matcher(perf.err())
                                .results()
                                .reduce((earlier, later) -> later)
                                .filter(last -> last.group(1).equals(device))
                                .isPresent(),
                () -> "no move to " + device + ": " + perf);
        assertTrue(perf.isAlive(), perf::toString);
    }

    private static JsonNode finishIntact(Child perf) {
        perf.signal("TERM");
        JsonNode result = perf.awaitExit().expectStatus(0).json();
        assertTrue(result.get("messages").asLong() > 0, result::toString);
        for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
            assertEquals(0, result.get(fault).asLong(), fault);
        }
        return result;
    }

    @ParameterizedTest
    @CsvSource({"rate, 64, 100", "bandwidth, 8MiB, 100", "latency, 64, 20"})
    void nothingIsLostRepeatedOrReorderedAcrossCuts(String test, String size, int soakCuts) {
        Child perf = startPerf(test, size);
        int cuts = Soak.count(4, soakCuts);
        Random random = new Random(1);
        for (int i = 0; i < cuts; i++) {
            int link = i % 2;
            Wait.sleep(Duration.ofMillis(50 + random.nextInt(100)));
            switch (i % 5) {
                case 1 -> a.cut("a" + link);
                case 2 -> b.cut("b" + link);
                case 3 -> b.sh("ip link set b" + link + " down");
                default -> cut(link);
            }
            awaitMoveTo(perf, "a" + (1 - link));
            b.sh("ip link set b" + link + " up");
            a.awaitUp("a" + link);
            b.awaitUp("b" + link);
            restore(link);
        }

        JsonNode result = finishIntact(perf);
        assertTrue(result.get("failovers").asInt() >= cuts, result::toString);
        System.out.println(test + ": " + cuts + " cuts, " + result.get("failovers") + " failovers, longest pause "
                + result.get("longestPauseNanos").asLong() / 1_000_000 + " ms");
    }

    @Test
    void aConnectionOutlastsAnOutageOfAllLinksAndMovesBackToTheBetter() {
        Child perf = startPerf("latency", "64", "tcp.speed-mbps=a1=1000", "path-timeout=1s");
        cut(1);
        cut(0);
        Wait.sleep(Duration.ofSeconds(3));
        restore(1);
        awaitMoveTo(perf, "a1");
        restore(0);
        awaitMoveTo(perf, "a0");
        assertEquals("a0", finishIntact(perf).get("device").asText());
    }

    @Test
    void aDiallerThatOnlyReceivesNoticesACut() {
        makeHosts();
        addSecondLink();
        // Heartbeats are too rare here to be what finds the cut.
        Child server = start(witness("peer-timeout=1h").on(b), "listen " + EVERYWHERE);
        Child client = start(witness("peer-timeout=1h", "path-timeout=1s").on(a));
        server.awaitListening();
        client.tell("connect " + B);
        server.await("^accepted open");
        server.tell("push");
        client.await("^streaming");
        Wait.sleep(Duration.ofMillis(500));

        cut(0);
        client.await("^dialled (moved|open): tcp a1");
        server.tell("finish");
        assertEquals(
                "dialled closed", client.await("^dialled (closed|failed).*").group());
    }

    @Test
    void theOnlyLinkIsRedialledAfterAReset() {
        Child perf = startPerf("rate", "1000", "interfaces=a0");
        int resets = Soak.count(3, 100);
        for (int i = 0; i < resets; i++) {
            int changes = perf.count("path changed");
            // Resets the links that exist now, and lets a new one through.
            String ports = a.sh("ss -Htn state established | awk '{ sub(/.*:/, \"\", $3); printf \"%s, \", $3 }'");
            b.nft("""
                    flush ruleset
                    table inet reset_links {
                      chain arriving {
                        type filter hook input priority filter
                        tcp sport { PORTS 1 } reject with tcp reset
                      }
                    }""".replace("PORTS", ports));
            perf.await("path changed", changes + 1);
        }
        assertTrue(finishIntact(perf).get("failovers").asInt() >= resets);
    }
}
