package dev.weft.usnic.transport;

import static org.junit.jupiter.api.Assertions.*;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpRoute;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import dev.weft.usnic.fabric.Offer;
import dev.weft.usnic.transport.FakeHost.Device;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What needs no library: the probe of a host without adapters, saved hosts, verdicts and URIs. */
class InventoryTest {
    private final UsnicProvider provider = new UsnicProvider();

    @TempDir
    Path root;

    private FakeHost host;

    @BeforeEach
    void saveHost() {
        host = new FakeHost(root, true);
        host.values.put("usnic.library", "/no/such/libfabric.so");
    }

    private void add(String adapter, Device device) throws IOException {
        Path folder =
                Files.createDirectories(root.resolve("sys/class/infiniband").resolve(adapter));
        Files.writeString(folder.resolve("iface"), device.name() + "\n");
        host.devices.add(device);
    }

    private InterfaceDescription adapterAt(String address) throws IOException {
        add("usnic_0", Device.up("eth4", 9000, OptionalInt.of(40_000), address));
        host.routes.add(new IpRoute("eth4", FakeHost.prefix("10.20.0.0/16"), true, 0));
        host.routes.add(new IpRoute("eth0", FakeHost.prefix("0.0.0.0/0"), true, 0));
        return provider.probe(host).interfaces().get(0);
    }

    @Test
    void aHostWithoutAnAdapterIsRefusedBeforeTheLibraryIsLookedFor() throws IOException {
        Files.createDirectories(root.resolve("sys/class/infiniband/mlx5_0"));
        FakeHost live = new FakeHost(root, false);
        live.values.putAll(host.values);

        assertEquals(
                "there is no usNIC device in /sys/class/infiniband",
                assertThrows(TransportException.class, () -> provider.probe(live))
                        .reason());

        add("usnicp6s0", Device.up("eth4", 1500, OptionalInt.empty(), "10.9.0.1/24"));
        String reason = assertThrows(TransportException.class, () -> provider.probe(live))
                .reason();
        assertTrue(reason.startsWith("libfabric cannot be"), reason);
    }

    @Test
    void costFollowsTheLinkSpeed() throws IOException {
        InterfaceDescription adapter = adapterAt("10.9.0.1/24");

        assertEquals(
                List.of("usnic_0", "eth4", Medium.RDMA), List.of(adapter.device(), adapter.wire(), adapter.medium()));
        assertEquals(InterfaceDescription.SpeedSource.REPORTED, adapter.speedSource());
        assertEquals(2014, adapter.latencyNanos());
        assertEquals(5_000_000_000L * 8972 / 9038, adapter.bytesPerSecond());
        assertFalse(adapter.hasDefaultRoute());
        assertEquals("10.9.0.1", provider.format(adapter.addresses().get(0)));
    }

    @Test
    void eachUnusableAdapterSaysWhy() throws IOException {
        add("usnic_0", new Device("eth0", Optional.of("it is down"), 1500, OptionalInt.empty(), List.of()));
        add("usnic_1", Device.up("eth1", 1500, OptionalInt.empty(), "fd00::1/64"));
        add("usnic_2", Device.up("eth2", 200, OptionalInt.empty(), "10.9.2.1/24"));
        add("usnic_3", Device.up("eth3", 1500, OptionalInt.empty(), "10.9.3.1/24"));
        add("usnic_4", Device.up("eth4", 1500, OptionalInt.empty(), "10.9.4.1/24"));
        Files.createDirectories(root.resolve("sys/class/infiniband/usnic_5"));
        Offer stale = new Offer("usnic_4", FakeHost.ip("10.9.4.7"), 5, 1472, 64, 8, 8, true);

        assertLinesMatch(
                List.of(
                        "it is down",
                        "eth1 has no IPv4 address",
                        "its MTU of 200 is below 284",
                        "libfabric cannot open it; check the permissions .*",
                        "eth4 has changed its IPv4 address since libfabric read it",
                        "no network device belongs to it"),
                new Inventory(host, "usnic")
                        .offered(List.of(stale)).stream()
                                .map(InterfaceDescription::reason)
                                .toList());
    }

    @ParameterizedTest
    @CsvSource({
        "10.9.0.1/24, 10.9.0.2,   5, REMOTE,         ''",
        "10.9.0.1/24, 10.20.7.2,  5, REMOTE,         ''",
        "10.9.0.1/24, 10.9.0.2,   0, REMOTE,         ''",
        "10.9.0.1/24, 10.9.0.1,   5, SAME_NAMESPACE, ''",
        "10.9.0.1/24, 10.9.1.2,   5, REMOTE,         no-route",
        "10.9.0.1/24, 10.9.0.1,   5, SAME_MACHINE,   same-address",
        "10.9.0.1/24, 10.9.0.2,   6, REMOTE,         protocol-mismatch",
        "10.9.0.1/24, 127.0.0.1,  5, SAME_NAMESPACE, loopback",
        "127.0.0.1/8, 127.0.0.1,  5, SAME_NAMESPACE, ''",
        "127.0.0.1/8, 127.0.0.1,  5, SAME_MACHINE,   loopback",
        "127.0.0.1/8, 10.20.7.2,  5, SAME_NAMESPACE, loopback"
    })
    void judgesAPath(String local, String remote, int protocol, Locality locality, String code) throws IOException {
        Address peer = new UsnicAddress(FakeHost.ip(remote), 7000, protocol).on("usnic_1");

        assertEquals(code, provider.reach(adapterAt(local), peer, locality).code());
    }

    @ParameterizedTest
    @CsvSource({
        "usnic, 10.9.0.2,  true,  DIRECT",
        "usnic, 10.20.0.2, true,  ROUTED",
        "usnic, 10.30.0.2, true,  NONE",
        "usnic, 10.40.0.2, false, NONE",
        "udp,   10.40.0.2, true,  NONE"
    })
    void aSavedHostLeavesToAProbeWhatItCannotKnow(
            String name, String remote, boolean plausible, Reachability.Evidence evidence) throws IOException {
        host.values.put("usnic.provider", name);
        host.routes.add(new IpRoute("", FakeHost.prefix("10.30.0.0/16"), true, 0));
        Address peer = new UsnicAddress(FakeHost.ip(remote), 7000, 5).on("usnic_1");

        Reachability verdict = provider.reach(adapterAt("10.9.0.1/24"), peer, Locality.REMOTE);

        assertEquals(List.of(plausible, evidence), List.of(verdict.isPlausible(), verdict.evidence()));
    }

    @Test
    void anAddressKeepsItsForm() {
        Address address = new UsnicAddress(FakeHost.ip("10.9.0.200"), 65_000, 5).on("usnic_0");

        assertEquals("010a0900c8fde800000005", HexFormat.of().formatHex(address.bytes()));
        assertEquals("10.9.0.200:65000", provider.format(address));
        assertThrows(IllegalArgumentException.class, () -> provider.format(new Address("", new byte[11])));
        assertThrows(IllegalArgumentException.class, () -> provider.format(new Address("", new byte[] {1})));
    }

    @Test
    void aUriIsDialledFromAnInterfaceThatReachesIt() throws IOException {
        List<InterfaceDescription> interfaces = List.of(adapterAt("10.9.0.1/24"));
        Transport transport = provider.probe(host);

        Transport.Target target = transport
                .resolve(URI.create("usnic://10.9.0.2:7000"), interfaces)
                .get(0);
        assertEquals("10.9.0.2:7000", provider.format(target.remote()));
        Address advertised = new UsnicAddress(FakeHost.ip("10.9.0.2"), 7000, 5).on("usnic_1");
        assertArrayEquals(advertised.bytes(), target.remote().bytes());
        String reason = assertThrows(
                        TransportException.class, () -> transport.resolve(URI.create("usnic://10.8.0.2:1"), interfaces))
                .reason();
        assertTrue(reason.contains("10.8.0.2 is outside the subnet of usnic_0, 10.9.0.1/24"), reason);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.9.0.2", "10.9.0.2:65536", "usnic_0:7", "[::1]:7", "0.0.0.0:7", "10.9.0.2:7/x"})
    void aUriThatNamesNoPeerIsRefused(String rest) throws IOException {
        List<InterfaceDescription> interfaces = List.of(adapterAt("10.9.0.1/24"));
        Transport transport = provider.probe(host);
        URI uri = URI.create("usnic://" + rest);

        assertThrows(IllegalArgumentException.class, () -> transport.resolve(uri, interfaces));
    }
}
