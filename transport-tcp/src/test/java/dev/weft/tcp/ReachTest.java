package dev.weft.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.PathFinder;
import dev.weft.spi.Reachability;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReachTest {
    private final FakeHost host = new FakeHost()
            .device("lo", "127.0.0.1/8", "::1/128")
            .device("a0", "10.9.0.1/24", "fe80::a0/64")
            .device("a1", "10.9.1.1/24")
            .device("a6", "fd00::1/64")
            .device("cable", "fe80::1/64")
            .device("veth0", "fe80::9/64")
            .device("docker0", "172.17.0.1/16")
            .route("a0", "10.9.0.0/24", false, 0)
            .route("a0", "0.0.0.0/0", true, 100)
            .route("a1", "0.0.0.0/0", true, 200)
            .route("a1", "10.9.1.0/24", false, 0)
            .route("a1", "10.20.0.0/16", true, 0)
            .route("a6", "fd00::/64", false, 256)
            .route("docker0", "172.17.0.0/16", false, 0);

    private static Reachability reach(FakeHost from, String device, String ip, Locality locality) throws IOException {
        return new TcpProvider()
                .reach(from.describe(device), Addresses.encode("b0", Addresses.parseLiteral(ip), 7000), locality);
    }

    @ParameterizedTest
    @CsvSource({
        "a0,      10.9.0.2,    REMOTE,         ''",
        "a0,      10.30.0.2,   REMOTE,         ''",
        "a1,      10.30.0.2,   REMOTE,         ''",
        "a1,      10.20.0.2,   REMOTE,         ''",
        "a0,      10.20.0.2,   REMOTE,         other-interface",
        "docker0, 10.9.0.2,    REMOTE,         other-interface",
        "docker0, 172.17.0.2,  SAME_MACHINE,   ''",
        "docker0, 172.17.0.1,  REMOTE,         duplicate-address",
        "a0,      172.17.0.1,  SAME_MACHINE,   duplicate-address",
        "docker0, 172.17.0.1,  SAME_NAMESPACE, ''",
        "a0,      172.17.0.1,  SAME_NAMESPACE, other-interface",
        "lo,      127.0.0.1,   SAME_NAMESPACE, ''",
        "lo,      127.0.1.1,   SAME_NAMESPACE, ''",
        "lo,      ::1,         SAME_NAMESPACE, ''",
        "lo,      127.0.0.1,   SAME_MACHINE,   loopback",
        "lo,      ::1,         REMOTE,         loopback",
        "a0,      127.0.0.1,   SAME_NAMESPACE, loopback",
        "lo,      10.9.0.2,    REMOTE,         loopback",
        "a6,      fd00::2,     REMOTE,         ''",
        "a6,      fd01::2,     REMOTE,         no-route",
        "a0,      fd00::2,     REMOTE,         address-family",
        "a6,      10.9.0.2,    REMOTE,         address-family",
        "cable,   fe80::2,     REMOTE,         ''",
        "veth0,   fe80::2,     REMOTE,         link-local",
        "cable,   fe80::1,     REMOTE,         duplicate-address",
        "a0,      fe80::2,     REMOTE,         link-local",
        "a0,      169.254.7.7, REMOTE,         link-local",
        "a0,      0.0.0.0,     REMOTE,         bad-address",
        "a0,      224.0.0.1,   REMOTE,         bad-address"
    })
    void eachRuleGivesItsCode(String device, String ip, Locality locality, String code) throws IOException {
        Reachability verdict = reach(host, device, ip, locality);
        assertEquals(code, verdict.code(), verdict.reason());
        assertEquals(code.isEmpty(), verdict.isPlausible());
    }

    @Test
    void aFamilyMismatchNamesBothFamilies() throws IOException {
        assertEquals(
                "a0 has only IPv4, and fd00::2 is IPv6",
                reach(host, "a0", "fd00::2", Locality.REMOTE).reason());
    }

    @Test
    void aHostWithoutADefaultRouteTriesDevicesThatAreOnlyLinkLocal() throws IOException {
        FakeHost island =
                new FakeHost().device("a0", "10.9.0.1/24", "fe80::a0/64").device("cable", "fe80::1/64");
        assertTrue(reach(island, "cable", "fe80::2", Locality.REMOTE).isPlausible());
        assertTrue(reach(island, "cable", "fe80::a0", Locality.REMOTE).isPlausible());
        assertEquals(
                "link-local", reach(island, "a0", "fe80::2", Locality.REMOTE).code());
        assertEquals(List.of("cable [fe80::2]:7000"), resolve(island, "tcp://[fe80::2]:7000"));
    }

    @Test
    void aHostThatShowsNoRoutesMayReachAnything() throws IOException {
        FakeHost blind = new FakeHost().device("en0", "10.9.0.1/24").device("en1", "10.9.1.1/24");
        assertTrue(reach(blind, "en0", "10.30.0.2", Locality.REMOTE).isPlausible());
        assertEquals(
                "other-interface",
                reach(blind, "en0", "10.9.1.2", Locality.REMOTE).code());
    }

    /** Returns the plausible paths with their evidence, when the settings allow only {@code devices}, if any. */
    private static List<String> ways(FakeHost from, String ip, String... devices) throws IOException {
        List<InterfaceDescription> allowed = from.transport().interfaces().stream()
                .map(local -> devices.length == 0 || List.of(devices).contains(local.device())
                        ? local
                        : local.toBuilder().unusable("excluded").build())
                .toList();
        return new TcpProvider()
                        .pathFinder(allowed)
                        .pathsTo(Addresses.encode("b0", Addresses.parseLiteral(ip), 7000), Locality.REMOTE)
                        .stream()
                        .filter(way -> way.reachability().isPlausible())
                        .map(way ->
                                way.local().device() + " " + way.reachability().evidence())
                        .toList();
    }

    @Test
    void aWorseMetricIsALastResort() throws IOException {
        assertEquals(List.of("a0 DIRECT"), ways(host, "10.9.0.2"));
        assertEquals(List.of("a0 ROUTED", "a1 NONE"), ways(host, "10.30.0.2"));
    }

    @Test
    void aSavedHostSaysThatItCannotTellWhereARuleLeads() throws IOException {
        FakeHost pod = new FakeHost()
                .device("eth0", "10.9.0.1/24")
                .device("net1", "10.9.1.1/24")
                .route("eth0", "10.9.0.0/24", false, 0)
                .route("", "10.9.1.0/24", false, 0)
                .route("", "10.30.0.0/16", true, 0);
        assertEquals(List.of("net1 ROUTED", "eth0 NONE"), ways(pod, "10.30.0.2"));
        assertEquals(
                "a routing rule may lead from net1 to 10.30.0.2, which a saved description cannot tell",
                reach(pod, "net1", "10.30.0.2", Locality.REMOTE).reason());
        assertEquals(
                "no-route", reach(pod, "net1", "10.40.0.2", Locality.REMOTE).code());
    }

    @Test
    void aTunnelsAddressIsNotSentByAnotherDevice() throws IOException {
        FakeHost vpn = new FakeHost()
                .device("a0", "10.9.0.1/24")
                .device("wg0", "10.7.0.1/32")
                .route("a0", "0.0.0.0/0", true, 100)
                .route("wg0", "0.0.0.0/0", false, 200);
        assertEquals(List.of(), ways(vpn, "10.30.0.2", "wg0"));
        vpn.route("", "0.0.0.0/0", false, 0);
        assertEquals(List.of("wg0 NONE"), ways(vpn, "10.30.0.2", "wg0"));
        assertEquals(List.of("a0 ROUTED"), ways(vpn, "10.30.0.2"));
    }

    @Test
    void aUriThatLeadsIntoATunnelIsDialledByNoOtherWay() throws IOException {
        FakeHost vpn = new FakeHost()
                .device("a0", "10.9.0.1/24")
                .device("wg0", "10.7.0.1/32")
                .route("a0", "0.0.0.0/0", true, 200)
                .route("wg0", "0.0.0.0/0", false, 100);
        assertEquals(List.of("wg0 10.30.0.2:1"), resolve(vpn, "tcp://10.30.0.2:1"));
    }

    @Test
    void theVerdictsOnOneAddressDoNotGrowWithTheDevices() throws IOException {
        FakeHost crowded = new FakeHost().route("a0", "0.0.0.0/0", true, 0).route("", "0.0.0.0/0", true, 0);
        for (int i = 0; i < 1000; i++) {
            crowded.device("veth" + i, "10.1." + i / 250 + "." + i % 250 + "/32");
        }
        crowded.device("a0", "10.9.0.1/24");
        List<PathFinder.Verdict> verdicts = new TcpProvider()
                .pathFinder(crowded.transport().interfaces())
                .pathsTo(Addresses.encode("b0", Addresses.parseLiteral("10.30.0.2"), 7000), Locality.REMOTE);
        assertEquals("a0", verdicts.get(0).local().device());
        assertEquals(1 + Reach.FEW, verdicts.size());
    }

    private static List<String> resolve(FakeHost from, String uri) throws IOException {
        TcpTransport transport = from.transport();
        return transport.resolve(URI.create(uri), transport.interfaces()).stream()
                .map(target -> target.local().device() + " " + new TcpProvider().format(target.remote()))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "tcp://127.0.0.1:7000,       lo 127.0.0.1:7000",
        "tcp://0.0.0.0:7000/,        lo 127.0.0.1:7000",
        "tcp://10.20.0.2:65535,      a1 10.20.0.2:65535",
        "tcp://172.17.0.1:7000,      docker0 172.17.0.1:7000",
        "tcp://[fd01::2]:7000,       a6 [fd01::2]:7000",
        "tcp://[fe80::2%a0]:7000,    a0 [fe80::2]:7000",
        "tcp://[fe80::2%25a0]:7000,  a0 [fe80::2]:7000"
    })
    void aUriLeavesFromTheLikeliestInterfaceEvenWithoutARoute(String uri, String target) throws IOException {
        assertEquals(List.of(target), resolve(host, uri));
    }

    @Test
    void aUriThatNoInterfaceCanServeListsTheirStates() {
        FakeHost offline = new FakeHost().device("lo", "127.0.0.1/8").device("a0");
        assertEquals(
                "no usable interface leads to 10.9.0.2; a0: it has no IP address",
                assertThrows(TransportException.class, () -> resolve(offline, "tcp://10.9.0.2:1"))
                        .reason());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tcp://10.9.0.2",
                "tcp://10.9.0.2:0",
                "tcp://10.9.0.2:65536",
                "tcp://:7000",
                "tcp:10.9.0.2:7000",
                "tcp://::1:7000",
                "tcp://10.9.0.2:7000/x",
                "tcp://10.9.0.2:7000?x",
                "tcp://me@10.9.0.2:7000"
            })
    void aMalformedUriIsRefused(String uri) {
        assertThrows(IllegalArgumentException.class, () -> resolve(host, uri));
    }

    @Test
    void aHostNameMayHoldAnUnderscore() {
        assertEquals(new TcpUri("my_service", "", 7000), TcpUri.parse(URI.create("tcp://my_service:7000")));
    }
}
