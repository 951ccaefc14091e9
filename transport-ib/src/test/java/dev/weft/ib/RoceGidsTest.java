package dev.weft.ib;

import static dev.weft.ib.SavedHostFolder.IPV6;
import static dev.weft.ib.SavedHostFolder.LINK_LOCAL;
import static dev.weft.ib.SavedHostFolder.V2;
import static dev.weft.ib.SavedHostFolder.ipv4;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Reachability.Evidence;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ports whose GID table holds several network devices. */
class RoceGidsTest {
    @TempDir
    Path folder;

    private SavedHostFolder host() {
        return new SavedHostFolder(folder).roce();
    }

    private SavedHostFolder bondWithVlan(int host) {
        return host().gid(0, ipv4(10, 1, 0, host), V2, "bond0")
                .gid(1, ipv4(10, 7, 0, host), V2, "bond0.7")
                .address("bond0", 1, host)
                .address("bond0.7", 7, host)
                .write("sys/class/net/bond0/mtu", "9000")
                .write("sys/class/net/bond0.7/mtu", "1500");
    }

    private static String indices(SavedHostFolder host) {
        return host.firstPort().properties().get("gidIndices");
    }

    @ParameterizedTest
    @CsvSource({
        "bond0,           bond0,   0, 4096",
        "bond0.7,         bond0.7, 1, 1024",
        "10.7.0.0/16,     bond0.7, 1, 1024",
        "!bond0,          bond0.7, 1, 1024",
        "'hca0:1,!bond0', bond0.7, 1, 1024",
        "hca0:1,          bond0,   '0,1', 4096"
    })
    void theNamedDeviceGivesTheGidAndTheMtu(String interfaces, String wire, String indices, int mtu) {
        InterfaceDescription port =
                bondWithVlan(1).set("interfaces", interfaces).firstPort();
        assertEquals("", port.reason());
        assertEquals(
                List.of(wire, indices, mtu),
                List.of(port.wire(), port.properties().get("gidIndices"), port.mtu()));
    }

    @Test
    void aPortWithNoAllowedDeviceIsExcluded() {
        assertFalse(bondWithVlan(1).set("interfaces", "!bond0*").firstPort().isUsable());
    }

    @Test
    void aLinkOnAVlanHasItsMtuWhicheverEndItIsOn() {
        SavedHostFolder both = bondWithVlan(1);
        SavedHostFolder jumboOnVlan =
                bondWithVlan(2).write("sys/class/net/bond0.7/mtu", "9000").set("interfaces", "bond0.7");
        assertFalse(both.firstPort().isMtuAssumed());
        assertTrue(both.reach(bondWithVlan(2)).reason().endsWith("MTU 4096"));
        assertTrue(both.reach(jumboOnVlan).reason().matches(".*to 10.7.0.2.*MTU 1024"));
        assertTrue(jumboOnVlan.reach(both).reason().matches(".*to 10.7.0.1.*MTU 1024"));
    }

    @Test
    void anOverlaysGidIsUsedOnlyIfItIsNamed() {
        SavedHostFolder host = host().gid(0, ipv4(10, 244, 0, 1), V2, "flannel.1")
                .gid(1, ipv4(10, 1, 0, 1), V2, "eth0")
                .address("flannel.1", 244, 1)
                .address("eth0", 1, 1)
                .write("sys/class/net/flannel.1/uevent", "DEVTYPE=vxlan");
        assertEquals("1", indices(host));
        assertEquals(List.of("eth0"), host.firstPort().wires());
        assertEquals("0", indices(host.set("interfaces", "flannel.1")));
        assertTrue(host.firstPort().isTunnel());
    }

    @Test
    void aPodAdvertisesOnlyItsOwnAddressesThoughOtherPodsDevicesHaveItsName() {
        SavedHostFolder pod = host().gid(0, ipv4(10, 1, 0, 1), V2, "ens1");
        for (int other = 1; other <= 20; other++) {
            pod.gid(2 * other - 1, "fe80:0000:0000:0000:0000:00ff:fe00:01%02x".formatted(other), V2, "net1")
                    .gid(2 * other, ipv4(10, 1, 0, 100 + other), V2, "net1");
        }
        pod.gid(41, LINK_LOCAL, V2, "net1")
                .gid(42, ipv4(10, 1, 0, 7), V2, "net1")
                .address("net1", 1, 7)
                .write("sys/class/net/net1/address", "00:02:c9:00:00:01");
        assertEquals("42,41", indices(pod));
    }

    @Test
    void whatTheHostDoesNotSayLeavesNoGidOut() {
        SavedHostFolder host = host().gid(0, ipv4(10, 1, 0, 1), V2).gid(1, IPV6, V2);
        assertEquals("0,1", indices(host));
        assertEquals("0,1", indices(host.address("veth0", 9, 9)));
        assertEquals("0,1", indices(host.address("eth0", 1, 1)));
        assertTrue(host.firstPort().isMtuAssumed());
    }

    @Test
    void anotherSubnetIsALastResortUnlessThePortHasARouter() {
        SavedHostFolder here = host().gid(0, ipv4(10, 1, 0, 1), V2).address("eth0", 1, 1);
        SavedHostFolder far = host().gid(0, ipv4(10, 2, 0, 2), V2);
        assertEquals(Evidence.NONE, here.reach(far).evidence());
        assertEquals(Evidence.NONE, here.gateway("eth1", 9).reach(far).evidence());
        assertEquals(Evidence.ROUTED, here.gateway("eth0", 1).reach(far).evidence());
    }

    /** The wrong pairs include the fastest, and the first. */
    @Test
    void railsThatTwoHostsNumberInOppositeOrdersArePairedByTheirSubnets() {
        List<SavedHostFolder> hosts = List.of(host(), host());
        for (int at = 0; at < 2; at++) {
            for (int adapter = 0; adapter < 4; adapter++) {
                int rail = at == 0 ? adapter : 3 - adapter;
                String port = "../../../hca" + adapter + "/ports/1/";
                hosts.get(at)
                        .port(port + "state", "4: ACTIVE")
                        .port(port + "link_layer", "Ethernet")
                        .port(port + "rate", adapter == 0 ? "400 Gb/sec (4X NDR)" : "100 Gb/sec (4X EDR)")
                        .port(port + "gids/0", ipv4(10, rail, 0, 1 + at))
                        .port(port + "gid_attrs/types/0", V2)
                        .port(port + "gid_attrs/ndevs/0", "eth" + adapter)
                        .address("eth" + adapter, rail, 1 + at);
            }
        }
        try (Node here = hosts.get(0).open();
                Node there = hosts.get(1).open()) {
            assertEquals(
                    Set.of("hca0:1 hca3:1", "hca1:1 hca2:1", "hca2:1 hca1:1", "hca3:1 hca0:1"),
                    here.reach(here.describe(), there.describe()).stream()
                            .limit(4)
                            .map(path -> path.local() + " " + path.remote().substring(0, 6))
                            .collect(Collectors.toSet()));
        }
    }

    @Test
    void aPairOnOneSubnetBeatsABetterFamily() {
        SavedHostFolder here =
                host().gid(0, ipv4(10, 1, 0, 1), V2).gid(1, IPV6, V2).address("eth0", 1, 1);
        SavedHostFolder near = host().gid(0, ipv4(10, 1, 200, 2), V2).gid(1, IPV6, V2);
        SavedHostFolder far = host().gid(0, ipv4(10, 2, 0, 2), V2).gid(1, IPV6, V2);
        assertTrue(here.reach(near).reason().contains("index 0"));
        assertTrue(here.reach(far).reason().contains("index 1"));
    }
}
