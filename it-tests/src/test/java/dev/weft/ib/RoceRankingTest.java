package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Node;
import dev.weft.PathReport;
import dev.weft.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two saved hosts with 100G Ethernet and RoCE on the same port. */
class RoceRankingTest {
    @TempDir
    Path folder;

    /** The second rate is one that a driver without a speed of its own reports. */
    @ParameterizedTest
    @ValueSource(strings = {"100 Gb/sec (4X EDR)", "2.5 Gb/sec (1X SDR)"})
    void ibRanksAboveTcp(String rate) throws IOException {
        try (Node a = open(1, rate);
                Node b = open(2, rate)) {
            assertEquals(
                    List.of("ib", "tcp"),
                    a.reach(a.describe(), b.describe()).stream()
                            .filter(path -> path.verdict() == PathReport.Verdict.PLAUSIBLE)
                            .map(PathReport::transport)
                            .toList());
        }
    }

    private Node open(int host, String rate) throws IOException {
        Path root = folder.resolve("host" + host);
        String port = "sys/class/infiniband/hca0/ports/1/";
        Map<String, String> files = Map.of(
                port + "state",
                "4: ACTIVE",
                port + "link_layer",
                "Ethernet",
                port + "rate",
                rate,
                port + "gids/0",
                "0000:0000:0000:0000:0000:ffff:0a09:000" + host,
                port + "gid_attrs/types/0",
                "RoCE v2",
                port + "gid_attrs/ndevs/0",
                "eth0",
                "sys/class/net/eth0/speed",
                "100000",
                "sys/class/net/eth0/operstate",
                "up",
                "proc/net/route",
                "eth0 0000090A 00000000 0001 0 0 0 00FFFFFF 0 0 0",
                "proc/net/fib_trie",
                "|-- 10.9.0." + host + "\n/32 host LOCAL");
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path path = root.resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.getValue() + "\n");
        }
        return Weft.builder().set("host.root", root.toString()).open();
    }
}
