package dev.weft.ib;

import static dev.weft.ib.SavedHostFolder.DEFAULT_PREFIX;
import static dev.weft.ib.SavedHostFolder.IPV4;
import static dev.weft.ib.SavedHostFolder.IPV6;
import static dev.weft.ib.SavedHostFolder.LINK_LOCAL;
import static dev.weft.ib.SavedHostFolder.V1;
import static dev.weft.ib.SavedHostFolder.V2;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.SettingsException;
import dev.weft.TransportStatus;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Reachability;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The inventory and reachability, from sysfs files alone. */
class SavedHostTest {
    @TempDir
    Path folder;

    private SavedHostFolder host() {
        return new SavedHostFolder(folder);
    }

    private static void assertSays(String text, String... parts) {
        for (String part : parts) {
            assertTrue(text.contains(part), text);
        }
    }

    @Test
    void aHostWithoutAdaptersSaysSoBeforeItNeedsTheLibrary() {
        TransportStatus status = host().set("ib.library", "/nowhere").status();
        assertFalse(status.available());
        assertSays(status.reason(), "no RDMA device", "sys/class/infiniband");
        assertSays(status.remedy(), "driver");
    }

    @Test
    void onlyLivePortsAreUsedAndTheRestSayWhy() {
        SavedHostFolder host =
                host().infiniband(DEFAULT_PREFIX).port("state", "1: DOWN").port("phys_state", "2: Polling");
        host.port("../2/state", "4: ACTIVE").port("../2/lid", "0x3").port("../2/gids/0", LINK_LOCAL);
        host.port("../3/state", "2: INIT").port("../4/state", "4: ACTIVE").port("../4/lid", "0xffff");

        List<InterfaceDescription> ports = host.status().interfaces();

        assertEquals(
                List.of("hca0:2"),
                ports.stream()
                        .filter(InterfaceDescription::isUsable)
                        .map(InterfaceDescription::device)
                        .toList());
        assertSays(ports.get(0).reason(), "DOWN", "Polling");
        assertSays(ports.get(2).reason(), "INIT", "subnet manager");
        assertSays(ports.get(3).reason(), "no LID");
    }

    @ParameterizedTest
    @CsvSource({"lid, LID", "state, state", "gids/0, GID"})
    void aMissingFileIsNamedAndNothingIsBlamed(String file, String what) {
        InterfaceDescription port =
                host().infiniband(DEFAULT_PREFIX).without(file).firstPort();
        assertEquals(
                "the port's " + what + " is unknown: its file " + file + " is missing or unreadable", port.reason());
        assertEquals(!file.equals("lid"), port.properties().containsKey("lid"));
        assertFalse(port.properties().containsKey("lmc"));
    }

    @Test
    void otherKindsOfAdapterAreLeftAlone() {
        assertSays(
                host().roce(IPV4, V2)
                        .port("../../node_type", "4: RNIC")
                        .firstPort()
                        .reason(),
                "RNIC");
    }

    @Test
    void devicesAreChosenByAdapterOrPort() {
        SavedHostFolder host = host().infiniband(DEFAULT_PREFIX).port("../2/state", "4: ACTIVE");
        assertTrue(host.set("ib.devices", "hca0").firstPort().isUsable());
        assertSays(host.set("ib.devices", "hca0:2").firstPort().reason(), "ib.devices");
        assertSays(host.set("ib.devices", "hca").status().remedy(), "hca0:1", "hca0:2");
    }

    @Test
    void theBestGidIsChosenFromATableThatIsReadEachTime() {
        SavedHostFolder host = host().roce(LINK_LOCAL, V1, LINK_LOCAL, V2, IPV4, V1, IPV4, V2);
        try (Node node = host.open()) {
            Supplier<String> index = () -> SavedHostFolder.status(node)
                    .interfaces()
                    .get(0)
                    .properties()
                    .get("gidIndex");
            assertEquals("3", index.get());
            host.port("gids/3", "0000:0000:0000:0000:0000:0000:0000:0000");
            assertEquals("1", index.get());
            host.gid(4, IPV4, "").gid(5, "rubbish", V2).gid(40, IPV6, V2);
            assertEquals("40", index.get());
        }
    }

    @Test
    void aPortSharesItsWireWithItsIpoibDevicesAndItsVlans() {
        String lead = "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:00:";
        SavedHostFolder infiniband = host().infiniband("fe80:0000:0000:0000")
                .write("sys/class/net/ib0/address", lead + "01")
                .write("sys/class/net/ib1/address", lead + "02");
        assertEquals(List.of("hca0:1", "ib0"), infiniband.firstPort().wires());

        SavedHostFolder roce = host().roce(LINK_LOCAL, V2, IPV4, V2).port("gid_attrs/ndevs/1", "eth0.7");
        assertEquals(List.of("eth0.7", "eth0"), roce.firstPort().wires());
    }

    @Test
    void aGidCanBeChosenByHand() {
        SavedHostFolder host = host().roce(LINK_LOCAL, V1, IPV4, V2);
        assertEquals("0", host.set("ib.gid-index", "0").firstPort().properties().get("gidIndex"));
        assertSays(host.set("ib.gid-index", "7").firstPort().reason(), "slot 7", "[0, 1]");
    }

    @Test
    void roceVersionsMustMatch() {
        SavedHostFolder onlyV1 = host().roce(IPV4, V1);
        SavedHostFolder both = host().roce(IPV4, V1, IPV4, V2);
        assertSays(onlyV1.reach(both).reason(), "RoCE v1 from GID index 0");
        assertSays(both.reach(onlyV1).reason(), "RoCE v1 from GID index 0");
        assertSays(both.reach(both).reason(), "RoCE v2 from GID index 1");

        Reachability refusal = onlyV1.reach(host().roce(IPV4, V2));
        assertEquals("roce-version", refusal.code());
        assertSays(refusal.reason(), "v1", "v2");
    }

    @Test
    void ipFamiliesMustMatch() {
        Reachability refusal = host().roce(IPV4, V2).reach(host().roce(IPV6, V2));
        assertEquals("ip-family", refusal.code());
        assertSays(refusal.reason(), "IPv4 here", "IPv6 at the peer");
        assertSays(
                host().roce(LINK_LOCAL, V2, IPV4, V2)
                        .reach(host().roce(LINK_LOCAL, V2, IPV6, V2))
                        .reason(),
                "index 0 to fe80:");
    }

    @Test
    void amongSeveralAddressesTheOneOnThePeersSubnetIsUsed() {
        SavedHostFolder two = host().roce(IPV4, V2, "0000:0000:0000:0000:0000:ffff:c0a8:0701", V2);
        assertSays(
                two.reach(host().roce("0000:0000:0000:0000:0000:ffff:c0a8:0702", V2))
                        .reason(),
                "index 1 to 192.168.7.2");
    }

    @ParameterizedTest
    @CsvSource({"0x8042, 0x0042, true", "0x0042, 0x8042, true", "0x0042, 0x0042, false", "0x8042, 0x8043, false"})
    void partitionsNeedOneKeyAndAFullMember(String here, String there, boolean reachable) {
        Reachability verdict = host().infiniband(DEFAULT_PREFIX)
                .port("pkeys/0", here)
                .reach(host().infiniband(DEFAULT_PREFIX).port("pkeys/0", there));
        assertEquals(reachable ? "" : "partition", verdict.code());
        assertSays(verdict.reason(), here);
    }

    @Test
    void aPartitionCanBeChosenByHand() {
        SavedHostFolder host =
                host().infiniband(DEFAULT_PREFIX).port("pkeys/1", "0x0000").port("pkeys/100", "0x8042");
        assertEquals("0xffff,0x8042", host.firstPort().properties().get("partitionKeys"));
        assertEquals(
                "100",
                host.set("ib.partition-key", "0x42").firstPort().properties().get("partitionIndices"));
        assertSays(host.set("ib.partition-key", "0x43").firstPort().reason(), "0x0043", "0x8042");
    }

    @Test
    void anotherSubnetNeedsTheRoutedSetting() {
        SavedHostFolder far = host().infiniband("fec0:0000:0000:0002");
        SavedHostFolder near = host().infiniband("fec0:0000:0000:0001");
        assertSays(near.reach(far).remedy(), "ib.routed");
        assertTrue(near.set("ib.routed", "true").reach(far).isPlausible());
    }

    @Test
    void bothEndsUseTheSmallerMtu() {
        SavedHostFolder large = host().roce(IPV4, V2).write("sys/class/net/eth0/mtu", "9000");
        SavedHostFolder small = host().roce(IPV4, V2).write("sys/class/net/eth0/mtu", "1500");
        assertEquals(4096, large.firstPort().mtu());
        assertSays(large.reach(small).reason(), "MTU 1024");
        assertSays(small.reach(large).reason(), "MTU 1024");
    }

    @Test
    void theMtuCanBeLoweredByHandButNotRaised() {
        SavedHostFolder large = host().roce(IPV4, V2).write("sys/class/net/eth0/mtu", "9000");
        SavedHostFolder small = host().roce(IPV4, V2).write("sys/class/net/eth0/mtu", "1500");
        assertEquals(1024, small.set("ib.mtu", "4096").firstPort().mtu());
        assertSays(large.reach(small.set("ib.mtu", "512")).reason(), "MTU 512");
        assertEquals(
                2048,
                host().infiniband(DEFAULT_PREFIX)
                        .set("ib.mtu", "2048")
                        .firstPort()
                        .mtu());
        assertSays(
                assertThrows(SettingsException.class, large.set("ib.mtu", "1500")::open)
                        .getMessage(),
                "ib.mtu",
                "room for 1024");
    }

    @Test
    void anInfinibandPortIsAllowedByItsIpoibDevice() {
        SavedHostFolder host = host().infiniband(DEFAULT_PREFIX)
                .write("sys/class/net/ib0/address", "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:00:01")
                .write("sys/class/net/eth0/mtu", "1500");
        assertTrue(host.set("interfaces", "ib0").firstPort().isUsable());
        assertFalse(host.set("interfaces", "ib0,!hca0:1").firstPort().isUsable());
        assertFalse(host.set("interfaces", "eth0").firstPort().isUsable());
    }

    @ParameterizedTest
    @CsvSource({
        "10 Gb/sec (4X), 8, 5000",
        "2.5 Gb/sec (1X SDR), 2, 5000",
        "20 Gb/sec (4X DDR), 16, 2500",
        "40 Gb/sec (4X QDR), 32, 1300",
        "40 Gb/sec (4X FDR10), 40, 700",
        "56 Gb/sec (4X FDR), 54.55, 700",
        "100 Gb/sec (2X HDR), 100, 600",
        "400 Gb/sec (4X NDR), 387.88, 600",
        "1600 Gb/sec (4X GDR), 1600, 600"
    })
    void ratesBecomeCosts(String rate, double dataGigabits, long latencyNanos) {
        InterfaceDescription port =
                host().infiniband(DEFAULT_PREFIX).port("rate", rate).firstPort();
        assertEquals(dataGigabits, port.bytesPerSecond() * 8e-9 * (4096 + 40) / 4096, 0.01);
        assertEquals(latencyNanos, port.latencyNanos());
        assertEquals(InterfaceDescription.SpeedSource.REPORTED, port.speedSource());
    }

    @Test
    void aSenselessRateIsAssumedAndASlowSlotCapsAGoodOne() {
        SavedHostFolder host = host().infiniband(DEFAULT_PREFIX);
        host.port("../../device/current_link_speed", "8.0 GT/s PCIe").port("../../device/current_link_width", "8");
        assertEquals(7.877e9, (double) host.firstPort().bytesPerSecond(), 1e6);
        assertEquals(
                InterfaceDescription.SpeedSource.ASSUMED,
                host.port("rate", "0 Gb/sec (1X SDR)").firstPort().speedSource());
    }
}
