package dev.weft.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.spi.Locality;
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
        "a1,      10.30.0.2,   REMOTE,         other-interface",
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
        "cable,   fe80::2,     REMOTE,         link-local",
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
