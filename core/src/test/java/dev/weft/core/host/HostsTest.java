package dev.weft.core.host;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.spi.Host;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.NetworkDevice.LinkType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostsTest {
    @TempDir
    Path root;

    private void save(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }

    private static Host open(Path folder) {
        return Hosts.open(new Settings() {
            @Override
            @SuppressWarnings("unchecked")
            public <T> Optional<T> find(Setting<T> setting) {
                return Optional.of((T) folder.toString());
            }

            @Override
            public List<Entry> entries() {
                return List.of(new Entry("host.root", folder.toString(), "weft.conf:3", ""));
            }
        });
    }

    private NetworkDevice device(String name) {
        return open(root).networkDevices().stream()
                .filter(device -> device.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n"})
    void aSavedHostGivesItsOwnAddressesAndRoutes(String lineEnd) throws IOException {
        save("sys/class/net/ib0/type", "32");
        save("sys/class/net/ib0/mtu", "2044");
        save("sys/class/net/ib0/speed", "100000");
        save("proc/net/fib_trie", """
                Main:
                  +-- 0.0.0.0/0 3 0 5
                     |-- 10.9.0.0
                        /24 link UNICAST
                     |-- 10.9.0.1
                        /32 host LOCAL
                     |-- 10.9.0.255
                        /32 link BROADCAST
                     |-- 127.0.0.0
                        /8 host LOCAL
                     |-- 127.0.0.1
                        /32 host LOCAL
                Local:
                     |-- 10.9.0.1
                        /32 host LOCAL
                """.replace("\n", lineEnd));
        save("proc/net/route", """
                Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT
                ib0 00000000 FE00090A 0003 0 0 100 00000000 0 0 0
                ib0 0000090A 00000000 0001 0 0 0 00FFFFFF 0 0 0
                * 0000080A 00000000 0201 0 0 0 00FFFFFF 0 0 0
                """.replace("\n", lineEnd));
        save("proc/net/if_inet6", "fd000000000000000000000000000002 04 40 00 80 ib0");
        String zero = "0".repeat(32);
        save("proc/net/ipv6_route", """
                fd000000000000000000000000000000 40 Z 00 Z 00000100 00000001 00000000 00000001 ib0
                fd000000000000000000000000000002 80 Z 00 Z 00000000 00000003 00000000 80200001 ib0
                Z 00 Z 00 Z ffffffff 00000001 00000000 00200200 lo
                """.replace("Z", zero).replace("\n", lineEnd));

        Host host = open(root);

        assertTrue(host.isSaved());
        assertEquals(
                List.of("ib0", "lo"),
                host.networkDevices().stream().map(NetworkDevice::name).toList());
        assertEquals(
                "[10.9.0.1/24, fd00:0:0:0:0:0:0:2/64]",
                device("ib0").addresses().toString());
        assertEquals("[127.0.0.1/8]", device("lo").addresses().toString());
        assertEquals(LinkType.INFINIBAND, device("ib0").linkType());
        assertEquals(2044, device("ib0").mtu());
        assertEquals(OptionalInt.of(100_000), device("ib0").speedMbps());
        assertEquals(
                List.of("0.0.0.0/0 true 100", "10.9.0.0/24 false 0", "fd00:0:0:0:0:0:0:0/64 false 256"),
                host.routes().stream()
                        .map(route -> route.destination() + " " + route.viaGateway() + " " + route.metric())
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "0", "65535", "4294967295", "", "fast"})
    void aSenselessSpeedIsUnknown(String speed) throws IOException {
        save("sys/class/net/eth0/speed", speed);
        assertEquals(OptionalInt.empty(), device("eth0").speedMbps());
    }

    @Test
    void aBridgeIsAsFastAsItsAdapterAndNotAsItsGuests() throws IOException {
        save("sys/class/net/eth0/speed", "1000");
        save("sys/class/net/br0/uevent", "DEVTYPE=bridge");
        save("sys/class/net/br0/lower_eth0", "");
        save("sys/class/net/br0/lower_veth0", "");
        for (String name : List.of("br0", "veth0")) {
            save("sys/class/net/" + name + "/speed", "10000");
            save("sys/class/net/" + name + "/addr_assign_type", "1");
        }
        assertEquals(OptionalInt.of(1000), device("br0").speedMbps());
    }

    @Test
    void aMissingMtuIsAssumed() throws IOException {
        save("sys/class/net/eth0/mtu", "1500");
        save("sys/class/net/eth1/type", "1");
        assertFalse(device("eth0").isMtuAssumed());
        assertTrue(device("eth1").isMtuAssumed());
        assertEquals(1500, device("eth1").mtu());
    }

    @Test
    void aDeviceIsPhysicalIfAnAdapterIsUnderIt() throws IOException {
        save("sys/class/net/eth0/addr_assign_type", "0");
        save("sys/class/net/vf0/device/vendor", "0x15b3");
        save("sys/class/net/bond0/bonding/slaves", "eth0");
        save("sys/class/net/vxlan0/uevent", "DEVTYPE=vxlan");
        for (String link : List.of(
                "bond0.7/lower_bond0",
                "br0/lower_veth0",
                "br0/lower_bond0.7",
                "cni0/lower_veth0",
                "cni0/lower_vxlan0",
                "vxlan0/lower_eth0",
                "loop/lower_loop")) {
            save("sys/class/net/" + link, "");
        }
        for (String name : List.of("vf0", "bond0", "bond0.7", "br0", "cni0", "veth0", "vxlan0", "loop")) {
            save("sys/class/net/" + name + "/addr_assign_type", "1");
        }
        assertEquals(
                "bond0 PHYSICAL, bond0.7 PHYSICAL, br0 PHYSICAL, cni0 VIRTUAL, eth0 PHYSICAL, loop VIRTUAL,"
                        + " veth0 VIRTUAL, vf0 PHYSICAL, vxlan0 TUNNEL",
                open(root).networkDevices().stream()
                        .map(device -> device.name() + " " + device.kind())
                        .collect(Collectors.joining(", ")));
    }

    @ParameterizedTest
    @CsvSource({"80, 1, 0", "c0, 0, 0", "c8, 0, 0", "44, 1, 0", "01, 1, 1", "a0, 1, 1"})
    void anIpv6AddressCountsByItsState(String flags, int usable, int expiring) throws IOException {
        save("proc/net/if_inet6", "fd000000000000000000000000000002 04 40 00 " + flags + " eth0");
        assertEquals(usable, device("eth0").addresses().size());
        assertEquals(expiring, device("eth0").expiringAddresses().size());
    }

    @Test
    void routesOfOtherTablesHaveNoDevice() throws IOException {
        save("proc/net/fib_trie", """
                Id 100:
                  +-- 0.0.0.0/4 2 0 2
                     |-- 0.0.0.0
                        /0 universe UNICAST
                     |-- 10.9.1.0
                        /24 link UNICAST
                     |-- 10.9.2.0
                        /24 universe BLACKHOLE
                Main:
                     |-- 10.9.0.0
                        /24 link UNICAST
                """);
        assertEquals(
                List.of("'' 0.0.0.0/0 true", "'' 10.9.1.0/24 false"),
                open(root).routes().stream()
                        .map(route -> "'" + route.device() + "' " + route.destination() + " " + route.viaGateway())
                        .toList());
    }

    @Test
    void membersAndDeadLinksAreUnusable() throws IOException {
        save("sys/class/net/bond0/bonding/slaves", "eth0 eth1");
        save("sys/class/net/red/flags", "0x481");
        for (String name : List.of("eth0", "eth1", "eth2", "eth3")) {
            save("sys/class/net/" + name + "/operstate", "up");
        }
        Files.createSymbolicLink(root.resolve("sys/class/net/eth2/master"), Path.of("../br0"));
        Files.createSymbolicLink(root.resolve("sys/class/net/eth3/master"), Path.of("../red"));
        save("sys/class/net/eth4/operstate", "lowerlayerdown");
        save("sys/class/net/eth5/flags", "0x1002");

        assertEquals(Optional.empty(), device("bond0").whyUnusable());
        assertTrue(device("eth1").whyUnusable().orElseThrow().contains("member of bond0"));
        assertTrue(device("eth2").whyUnusable().orElseThrow().contains("member of br0"));
        assertEquals(Optional.empty(), device("eth3").whyUnusable());
        assertEquals(Optional.of("its link is lowerlayerdown"), device("eth4").whyUnusable());
        assertEquals(Optional.of("it is down"), device("eth5").whyUnusable());
    }

    @Test
    void aBadRootNamesItsOriginAndTheCause() throws IOException {
        assertRefused(root.resolve("absent"), "no such folder");
        assertRefused(root, "neither sys/ nor proc/");
        save("proc/net/route", "eth0 0000");
        assertRefused(root, "proc/net/route has a malformed row");
        save("answers.properties", "answer.host.identity=12");
        assertRefused(root, "answers.properties has a malformed answer for host.identity");
        save("answers.properties", "answer.host.device.eth0=2,ETHERNET");
        assertRefused(root, "answers.properties has a malformed answer for host.device.eth0");
    }

    private static void assertRefused(Path folder, String cause) {
        String message =
                assertThrows(SettingsException.class, () -> open(folder)).getMessage();
        assertTrue(message.startsWith("weft.conf:3: host.root") && message.contains(cause), message);
    }

    @Test
    void savedHostsDifferUnlessTheyShareABootId() throws IOException {
        save("a/proc/version", "");
        save("b/proc/version", "");
        assertNotEquals(
                open(root.resolve("a")).identity(), open(root.resolve("b")).identity());
        save("a/proc/sys/kernel/random/boot_id", "1234");
        save("b/proc/sys/kernel/random/boot_id", "1234");
        assertEquals(open(root.resolve("a")).identity(), open(root.resolve("b")).identity());
    }

    @Test
    void theLiveHostIgnoresAnAbsentOrForeignSys() throws IOException {
        assertHasLoopback(new LiveHost(root));
        save("sys/class/net/foreign0/speed", "1000");
        save("sys/class/net/lo/operstate", "down");
        assertHasLoopback(new LiveHost(root));
        assertFalse(new LiveHost(root)
                .networkDevices().stream().anyMatch(device -> device.name().equals("foreign0")));
        assertHasLoopback(new LiveHost(Path.of("/")));
    }

    private static void assertHasLoopback(Host host) {
        assertTrue(
                host.networkDevices().stream()
                        .filter(device -> device.linkType() == LinkType.LOOPBACK
                                && device.whyUnusable().isEmpty())
                        .flatMap(device -> device.addresses().stream())
                        .anyMatch(held -> held.address().isLoopbackAddress()),
                host.networkDevices()::toString);
    }
}
