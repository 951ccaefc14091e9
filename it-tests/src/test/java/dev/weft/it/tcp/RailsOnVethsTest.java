package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code weft perf --verify} between two hosts with two wires, each of which is cut while both carry pieces. */
class RailsOnVethsTest extends TcpFixture {
    private static final long BULK = 1 << 20;

    @ParameterizedTest
    @CsvSource({"bandwidth, false", "get, true"})
    void bothWiresAreUsedAndEitherCanBeLost(String test, boolean withTls, @TempDir Path folder) {
        makeHosts();
        addSecondLink();
        for (int link = 0; link < 2; link++) {
            // Otherwise the processor sets the pace, and one wire is enough.
            a.sh("tc qdisc add dev a" + link + " root tbf rate 25mbit burst 32k latency 100ms");
            b.sh("tc qdisc add dev b" + link + " root tbf rate 25mbit burst 32k latency 100ms");
        }
        String[] settings = withTls
                ? Keys.settings(folder).entrySet().stream()
                        .map(Object::toString)
                        .toArray(String[]::new)
                : new String[0];
        serveOnB(settings);
        Child perf = start(weft("perf", B, "--test", test, "-s", "256KiB", "--verify", "--json")
                .with("--warmup", "0", "--seconds", "300")
                .set(settings)
                .on(a));

        for (int link : List.of(1, 0)) {
            awaitBulkOn(perf, 0, 1);
            cut(link);
            awaitBulkOn(perf, 1 - link);
            restore(link);
        }
        awaitBulkOn(perf, 0, 1);

        perf.signal("TERM");
        JsonNode result = perf.awaitExit().expectStatus(0).json();
        for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
            assertEquals(0, result.get(fault).asLong(), fault);
        }
        for (String device : List.of("a0", "a1")) {
            assertTrue(row(result, "lanes", "device", device).get("bytes").asLong() > BULK, result::toString);
        }
    }

    /** Waits until these wires have all carried more than could have been under way, in one and the same interval. */
    private void awaitBulkOn(Child perf, int... links) {
        long[][] before = {carried()};
        Wait.until(
                () -> {
                    assertTrue(perf.isAlive(), perf::toString);
                    long[] now = carried();
                    long least = Long.MAX_VALUE;
                    long most = 0;
                    for (int link : links) {
                        least = Math.min(least, now[link] - before[0][link]);
                        most = Math.max(most, now[link] - before[0][link]);
                    }
                    before[0] = most > 4 * BULK ? now : before[0];
                    return least > BULK;
                },
                perf::toString);
    }

    /** Returns what a0 and a1 have received and sent. */
    private long[] carried() {
        try {
            return Files.readAllLines(Path.of("/proc/" + a.holderPid() + "/net/dev")).stream()
                    .map(String::strip)
                    .filter(line -> line.startsWith("a"))
                    .sorted()
                    .map(line -> line.split("[: ]+", -1))
                    .mapToLong(cells -> Long.parseLong(cells[1]) + Long.parseLong(cells[9]))
                    .toArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
