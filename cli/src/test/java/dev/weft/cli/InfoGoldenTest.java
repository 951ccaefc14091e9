package dev.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.NodeDescription;
import dev.weft.TransportStatus;
import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Format 1 of {@code info --json}. Keys may be added to what is written, but the saved file never changes. */
class InfoGoldenTest {
    private static final File GOLDEN = new File("src/test/resources/info-format-1.json");
    private static final List<InterfaceDescription> PORTS = List.of(
            InterfaceDescription.builder("hca0:1", Medium.RDMA)
                    .wire("eth0")
                    .mtu(4096)
                    .speed(100_000, InterfaceDescription.SpeedSource.REPORTED)
                    .cost(1000, 12_500_000_000L)
                    .defaultRoute(true)
                    .addresses(List.of(new Address("hca0:1", new byte[] {1, -1})))
                    .property("gidIndex", "3")
                    .build(),
            InterfaceDescription.builder("hca0:2", Medium.SHARED_MEMORY)
                    .unusable("it is down")
                    .build());
    private static final NodeDescription NODE = new NodeDescription(
            new HostIdentity(0x0102030405060708L, 0xf1f2f3f4f5f6f7f8L),
            List.of(
                    new TransportStatus("ib", "ib.jar", true, true, "", "", PORTS),
                    new TransportStatus("tcp", "code", false, false, "left out", "add it", List.of())),
            true);

    @Test
    void isReadAsEver() {
        assertEquals(NODE, DescriptionJson.read(GOLDEN.toString()));
    }

    @Test
    void isWrittenAsEver() throws IOException {
        assertHolds("", new ObjectMapper().readTree(GOLDEN), DescriptionJson.write(NODE));
    }

    private static void assertHolds(String path, JsonNode golden, JsonNode written) {
        assertEquals(golden.getNodeType(), written.getNodeType(), path);
        if (golden.isObject()) {
            golden.fieldNames()
                    .forEachRemaining(key -> assertHolds(path + "/" + key, golden.get(key), written.path(key)));
        } else if (golden.isArray()) {
            assertEquals(golden.size(), written.size(), path);
            IntStream.range(0, golden.size()).forEach(i -> assertHolds(path + "/" + i, golden.get(i), written.get(i)));
        } else {
            assertEquals(golden.toString(), written.toString(), path);
        }
    }
}
