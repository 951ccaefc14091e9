package dev.weft.raweth;

import static org.junit.jupiter.api.Assertions.*;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.SettingsException;
import dev.weft.Weft;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Reachability;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Descriptions and verdicts, on a saved host. */
class RawEthProviderTest {
    @TempDir
    Path root;

    private final RawEthProvider provider = new RawEthProvider();

    @BeforeEach
    void saveHost() throws IOException {
        write("sys/class/net/eth0/address", "02:00:00:00:00:0a");
        write("sys/class/net/eth0/speed", "-1");
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }

    private InterfaceDescription describe(String key, String value) {
        NodeBuilder builder = Weft.builder().set("host.root", root.toString()).set("transports", "raweth");
        try (Node node = builder.set("raweth." + key, value).open()) {
            return node.describe().transports().get(0).interfaces().get(0);
        }
    }

    private Reachability reach(InterfaceDescription from, InterfaceDescription to, Locality locality) {
        return provider.reach(from, to.addresses().get(0), locality);
    }

    @Test
    void endsThatCannotTalkAreToldWhy() {
        InterfaceDescription plain = describe("vlan", "0");
        InterfaceDescription seven = describe("vlan", "7");
        assertEquals(
                "02:00:00:00:00:0a type 0x88b5 vlan 7",
                provider.format(seven.addresses().get(0)));
        assertTrue(reach(plain, plain, Locality.REMOTE).isPlausible());
        assertTrue(reach(plain, seven, Locality.REMOTE).reason().contains("a switch adds and removes the tag"));
        assertEquals("same-device", reach(plain, plain, Locality.SAME_NAMESPACE).code());
        assertEquals(
                "vlan-mismatch",
                reach(seven, describe("vlan", "8"), Locality.REMOTE).code());
        assertEquals(
                "ether-type-mismatch",
                reach(plain, describe("ether-type", "0x88B6"), Locality.REMOTE).code());
    }

    @Test
    void anUnknownSpeedIsAssumedUnlessItIsSet() {
        assertEquals(100, describe("vlan", "0").speedMbps());
        assertEquals(25_000, describe("speed-mbps", "25000").speedMbps());
    }

    @Test
    void verbsNeedsAnAdapterBehindTheDevice() throws IOException {
        assertTrue(describe("backend", "verbs").reason().contains("no verbs device belongs to eth0"));
        write("sys/class/net/eth0/device/infiniband/mlx5_0/node_type", "1: CA");
        assertTrue(describe("backend", "verbs").isUsable());
    }

    @Test
    void badSettingsAreRefused() {
        assertThrows(SettingsException.class, () -> describe("ether-type", "0x8100"));
        assertThrows(SettingsException.class, () -> describe("adapters", "mlx5_0"));
    }
}
