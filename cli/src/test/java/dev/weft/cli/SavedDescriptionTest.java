package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.Node;
import dev.weft.NodeDescription;
import dev.weft.TransportStatus;
import dev.weft.Weft;
import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code info}, its stored format, and offline {@code reach}. */
class SavedDescriptionTest {
    private static final String FORMAT_1 = """
            {"formatVersion": 1,
             "host": {"machine": "ffffffffffffffff", "networkNamespace": "0000000000000002"},
             "ordered": true,
             "transports": [
              {"name": "ib", "source": "ib.jar", "enabled": true, "available": false,
               "reason": "no port is up", "remedy": "plug one in"}],
             "interfaces": [
              {"transport": "ib", "device": "hca0:1", "usable": false, "reason": "down", "medium": "rdma",
               "wire": "eth0", "mtu": 4096, "speedMbps": 100000, "speedSource": "configured", "latencyNanos": 900,
               "bytesPerSecond": 12000000000, "defaultRoute": true, "gidIndex": 3,
               "addresses": [{"device": "hca0:1", "bytes": "01fe"}], "properties": {"gidIndex": "3"}}]}
            """;

    private static final NodeDescription DESCRIBED = new NodeDescription(
            new HostIdentity(-1, 2),
            List.of(new TransportStatus(
                    "ib",
                    "ib.jar",
                    true,
                    false,
                    "no port is up",
                    "plug one in",
                    List.of(InterfaceDescription.builder("hca0:1", Medium.RDMA)
                            .unusable("down")
                            .wire("eth0")
                            .mtu(4096)
                            .speed(100_000, InterfaceDescription.SpeedSource.CONFIGURED)
                            .cost(900, 12_000_000_000L)
                            .defaultRoute(true)
                            .addresses(List.of(new Address("hca0:1", new byte[] {1, -2})))
                            .property("gidIndex", "3")
                            .build()))),
            true);

    @TempDir
    Path folder;

    private String save(String name, byte[] bytes) throws IOException {
        return Files.write(folder.resolve(name), bytes).toString();
    }

    private String save(String name, String text) throws IOException {
        return save(name, text.getBytes(UTF_8));
    }

    @Test
    void formatOneStaysAsItIs() throws IOException {
        assertEquals(DESCRIBED, DescriptionJson.read(save("a.json", FORMAT_1)));
        assertEquals(
                new ObjectMapper().readTree(FORMAT_1).toString(),
                DescriptionJson.write(DESCRIBED).toString());
    }

    @Test
    void filesAsEditorsAndShellsSaveThemReadTheSame() throws IOException {
        String windows = "\ufeff" + FORMAT_1.replace("\n", "\r\n");
        assertEquals(DESCRIBED, DescriptionJson.read(save("a.json", windows)));
        assertEquals(DESCRIBED, DescriptionJson.read(save("b.json", windows.getBytes(UTF_16LE))));
        assertEquals(
                DESCRIBED,
                DescriptionJson.read(save("c.json", FORMAT_1.replace("\"mtu\"", "\"addedLater\": [1], \"mtu\""))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "formatVersion": 1 | "formatVersion": 2 | it has format 2
            "formatVersion"    | "version"          | 'formatVersion' is missing
            4096               | "big"              | 'mtu' must be a whole number
            "rdma"             | "pigeon"           | 'medium' must be one of
            01fe               | 01f                | 'bytes' must be
            ffffffffffffffff   | f                  | 'machine' must be
            "usable": false    | "usable": true     | 'usable' of hca0:1
            "name": "ib"       | "name": "tcp"      | unlisted transports [ib]
            "ordered": true,   | "ordered": true    | line 4
            "3"}}]}            | "3"}}]} {}         | line 11
            """)
    void aDamagedFileIsRefusedByName(String sound, String damaged, String explanation) throws IOException {
        String file = save("damaged.json", FORMAT_1.replace(sound, damaged));
        Run.weft("reach", file, save("b.json", FORMAT_1))
                .expect(2)
                .complains(file)
                .complains(explanation);
    }

    @Test
    void anEmptyOrHugeFileIsRefused() throws IOException {
        String sound = save("b.json", FORMAT_1);
        Run.weft("reach", save("empty.json", ""), sound).expect(2).complains("empty.json");
        Run.weft("reach", save("huge.json", new byte[DescriptionJson.MAX_FILE_SIZE + 1]), sound)
                .expect(2)
                .complains("16 MiB");
    }

    @Test
    void theDocumentOfThisHostRebuildsItsDescription() throws IOException {
        String file = save(
                "here.json",
                Run.weft("info --json --set transports=tcp").expect(0).out());
        try (Node node = Weft.builder().set("transports", "tcp").open()) {
            assertEquals(node.describe(), DescriptionJson.read(file));
        }
    }

    @Test
    void settingsComeWithOriginAndMeaningAndWithoutSecrets() throws IOException {
        Path config = Path.of(save("weft.conf", "weft {\n  peer-timeout = 7s\n  progress = manual\n}\n"));
        Run run = Run.weft("info --settings --set transports=tcp --config", config)
                .expect(0)
                .prints("weft.conf")
                .prints("How long a peer may stay silent");
        assertTrue(run.out().lines().anyMatch(line -> line.matches("peer-timeout +7s .*")), run::toString);

        Run refused = Run.weft("info --settings --json --set tls.key-store-password=hunter2");
        assertFalse(refused.toString().contains("hunter2"), refused::toString);
    }

    @Test
    void pairsThatFailAlikeAreOneGroup() throws IOException {
        ObjectNode here = (ObjectNode)
                Run.weft("info --json --set transports=tcp").expect(0).json();
        // Only loopback is kept, which joins the two processes of one host and nothing else.
        JsonNode loopback = here.get("interfaces").findParents("medium").stream()
                .filter(device -> device.get("medium").asText().equals("loopback"))
                .findFirst()
                .orElseThrow();
        here.putArray("interfaces").add(loopback);
        String a = save("a.json", here.toString());
        String b = save("b.json", here.toString());
        here.withObject("/host").put("machine", "0123456789abcdef");
        String far = save("far.json", here.toString());

        JsonNode together = Run.weft("reach --json", a, b).expect(0).json();
        assertEquals("plausible", together.at("/paths/0/verdict").asText());
        assertEquals(b, together.at("/paths/0/to").asText());

        JsonNode apart = Run.weft("reach --json", a, b, far).expect(1).json();
        assertEquals(1, apart.get("failures").size());
        assertEquals(4, apart.at("/failures/0/pairs").size());
        Run.weft("reach", a, b, far)
                .expect(1)
                .prints("Plausible over tcp: 2 pairs")
                .prints(": 4 pairs")
                .complains("4 of 6 pairs have no path");
    }
}
