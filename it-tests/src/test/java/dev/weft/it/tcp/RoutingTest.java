package dev.weft.it.tcp;

import static dev.weft.it.tcp.TcpFixture.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Tunnel;
import dev.weft.it.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hosts with rules, metrics, tunnels and unusual addresses. */
class RoutingTest extends ProbedHosts {
    @Test
    void aVpnDoesNotOutrankTheLinkThatCarriesIt() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        Tunnel.join(network, "tun", a, "10.7.0.1/24", b, "10.7.0.2/24");
        String peer = listen();
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(TcpFixture.B));
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(peer, "tcp.speed-mbps=a0=100"));
        assertEquals("a0 -> b0 10.9.0.2, vpn0 -> vpn0 10.7.0.2", reach(peer));
    }

    @Test
    void thePeersOverlayRanksLastThoughThisHostOnlyRoutesToIt() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        b.sh(
                "ip link add overlay type vxlan id 7 dstport 4789 dev b0",
                "ip address add 10.7.0.2/24 dev overlay",
                "ip link set overlay up");
        a.sh("ip route add 10.7.0.0/24 via 10.9.0.2");
        assertEquals("a0 -> b0 10.9.0.2, a0 -> overlay 10.7.0.2", reach(listen("tcp.speed-mbps=b0=100")));
    }

    @Test
    void oneSubnetBeatsARouteUnlessThatIsFarFaster() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "10.9.1.1/24", b, "b1", "10.8.0.2/24");
        b.sh("ip route add 10.9.1.0/24 dev b1", "ip link set b1 mtu 9000");
        a.sh("ip route add default via 10.8.0.2 dev a1 onlink", "ip link set a1 mtu 9000");
        listen();
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect("tcp://10.8.0.2:7000"));
        assertEquals("a1 10.9.1.1 -> 10.8.0.2", connect(TcpFixture.B, "tcp.speed-mbps=a0=1000"));
    }

    @Test
    void theDialledAddressWinsATie() {
        twoLinks();
        a.sh("ip route add default via 10.9.1.2");
        listen();
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(TcpFixture.B));
        assertEquals("a1 10.9.1.1 -> 10.9.1.2", connect("tcp://10.9.1.2:7000"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "ip route add default via 10.9.0.2"})
    void aRuleForOneSourceAddressIsFollowed(String mainTable) {
        twoLinks();
        a.sh(
                "ip route del 10.9.1.0/24",
                "ip route add 10.9.1.0/24 dev a1 table 100",
                "ip route add default via 10.9.1.2 dev a1 table 100 onlink",
                "ip rule add from 10.9.1.1 lookup 100 priority 100",
                mainTable);
        b.cut("b0");
        String peer = listen("interfaces=b1");
        assertEquals("a1 10.9.1.1 -> 10.9.1.2", connect(peer, "interfaces=a1"));
        assertEquals("a1 10.9.1.1 -> 10.9.1.2", connect(peer));
        assertEquals("a1 10.9.1.1 -> 10.9.1.2", connect("tcp://10.9.1.2:7000", "interfaces=a1", "path-timeout=100ms"));
        assertEquals("a1 10.9.1.1 -> 10.8.0.2", connect(listenBeyondTheLinks(), "interfaces=a1"));
    }

    @Test
    void aRuleForADevicesSecondAddressIsFollowed() {
        twoLinks();
        a.sh(
                "ip address add 10.9.1.9/24 dev a1",
                "ip route add default via 10.9.1.2 table 100",
                "ip rule add from 10.9.1.9 lookup 100 priority 100");
        assertEquals("a1 10.9.1.9 -> 10.8.0.2", connect(listenBeyondTheLinks()));
    }

    @Test
    void anIpv6RuleIsFollowed() {
        a.link("a0", "fd00::1/64", b, "b0", "fd00::2/64");
        a.link("a1", "fd01::1/64", b, "b1", "fd01::2/64");
        a.sh(
                "ip -6 route del fd01::/64",
                "ip -6 route add default via fd00::2",
                "ip -6 route add fd01::/64 dev a1 table 100",
                "ip -6 rule add from fd01::1 lookup 100 priority 100");
        b.cut("b0");
        assertEquals("a1 [fd01::1] -> [fd01::2]", connect(listen("interfaces=b1")));
    }

    @Test
    void aBanOnUdpDoesNotStopTcp() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "fd00::1/64", b, "b1", "fd00::2/64");
        a.sh("ip rule add ipproto udp prohibit priority 100", "ip -6 rule add ipproto udp prohibit priority 100");
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(listen("interfaces=b0")));
        assertEquals("a1 [fd00::1] -> [fd00::2]", connect(listen("interfaces=b1")));
    }

    @Test
    void theSameBridgeOfContainersOnBothHostsIsPassedOver() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        for (Namespace host : List.of(a, b)) {
            host.link("guest", "", host, "inside", "");
            host.bridge("docker0", "172.17.0.1/16", "guest");
        }
        a.sh("ip route add default via 10.9.0.2");
        assertEquals("a0 -> b0 10.9.0.2", reach(listen("interfaces=b0,docker0")));
    }

    @Test
    void aRuleForTcpAloneIsLeftToTheProbe() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.sh("ip route add default via 10.9.0.2 table 100", "ip rule add ipproto tcp lookup 100 priority 100");
        assertEquals("a0 10.9.0.1 -> 10.8.0.2", connect(listenBeyondTheLinks()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ip route add default via 10.9.0.2 metric 100; ip route add default via 10.9.1.2 metric 200",
                "ip route add default nexthop via 10.9.0.2 nexthop via 10.9.1.2"
            })
    void eitherOfTwoRoutesCanBeNamed(String routes) {
        twoLinks();
        a.sh(routes);
        String peer = listenBeyondTheLinks();
        assertEquals("a0 10.9.0.1 -> 10.8.0.2", connect(peer, "interfaces=a0"));
        assertEquals("a1 10.9.1.1 -> 10.8.0.2", connect(peer, "interfaces=a1"));
    }

    @Test
    void aSecondAdapterInOneSubnetCanBeNamedButItsSpeedIsNoEvidence() {
        a.link("a0", "10.9.0.1/24", b, "port0", "");
        a.link("a1", "", b, "port1", "");
        a.sh("ip address add 10.9.0.11/24 dev a1 metric 200");
        b.bridge("b0", "10.9.0.2/24", "port0", "port1");
        String peer = listen();
        assertEquals("a1 10.9.0.11 -> 10.9.0.2", connect(peer, "interfaces=a1"));
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(peer, "tcp.speed-mbps=a0=100"));

        a.sh("ip route add 10.9.0.0/24 dev a1 table 100", "ip rule add from 10.9.0.11 lookup 100 priority 100");
        assertEquals("a1 10.9.0.11 -> 10.9.0.2", connect(peer, "tcp.speed-mbps=a0=100"));
    }

    @Test
    void addressesOnLoopbackCrossAnUnnumberedLink() {
        a.link("a0", "", b, "b0", "");
        a.sh("ip address flush dev a0", "ip address add 10.8.0.1/32 dev lo", "ip route add 10.8.0.2 dev a0");
        b.sh("ip address add 10.8.0.2/32 dev lo", "ip route add 10.8.0.1 dev b0");
        String peer = listen();
        assertEquals("a0 10.8.0.1 -> 10.8.0.2", connect(peer));
        assertEquals("a0 10.8.0.1 -> 10.8.0.2", connect(peer, "interfaces=a0"));
        assertEquals("lo 10.8.0.1 -> 10.8.0.2", connect(peer, "interfaces=10.8.0.0/24"));
    }

    @Test
    void aPodWithALinkLocalGatewayIsReachedAndReaches() {
        a.link("eth0", "10.244.0.5/32", b, "pod", "");
        a.sh("ip route add 169.254.7.7 dev eth0", "ip route add default via 169.254.7.7");
        b.sh("ip address add 169.254.7.7/32 dev pod", "ip route add 10.244.0.5 dev pod");
        assertEquals("eth0 10.244.0.5 -> 10.8.0.2", connect(listenBeyondTheLinks()));

        String pod = ask(dialler, "listen", TcpFixture.EVERYWHERE);
        assertEquals("pod 169.254.7.7 -> 10.244.0.5", ask(listener, "connect", pod, PATIENT));
    }

    @Test
    void anAddressThatBothHostsHoldIsRefusedUnlessItIsNotLocalHere() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.sh("ip address add 10.8.0.2/32 dev lo", "ip route add default via 10.9.0.2");
        String peer = listenBeyondTheLinks();
        assertContains(connect(peer), "failed", "both hosts hold 10.8.0.2");

        // This is how an address in a VRF looks to a process outside it.
        a.sh("ip route del local 10.8.0.2 table local");
        assertEquals("a0 10.9.0.1 -> 10.8.0.2", connect(peer));
    }

    @ParameterizedTest
    @ValueSource(strings = {"unreachable", "blackhole", "prohibit"})
    void aRouteThatDropsPacketsIsNamed(String type) {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.sh("ip route add default via 10.9.0.2", "ip route add " + type + " 10.8.0.0/24");
        assertContains(connect(listenBeyondTheLinks()), "failed", "no route to 10.8.0.2 from a0 (");
    }

    @Test
    void anInterfaceThatTheSettingsLeaveOutIsNotUsedUnderAnothersAddress() {
        twoLinks();
        assertContains(connect(listen("interfaces=b0"), "interfaces=a1"), "failed", "leaves from a0, not a1");
    }

    @Test
    void oneAddressOnTwoDevicesIsOnePath() {
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "", b, "b1", "10.9.0.2/32");
        String peer = listen();
        assertEquals(List.of("10.9.0.2", "127.0.0.1", "[::1]"), offered(peer));
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(peer));
        assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(TcpFixture.B));
        for (String device : List.of("b0", "b1")) {
            assertEquals("a0 10.9.0.1 -> 10.9.0.2", connect(listen("interfaces=" + device)));
        }
    }

    @Test
    void onlyAddressesThatWorkAndLastAreOffered() {
        a.link("a0", "fd00::1/64", b, "b0", "fd00::2/64");
        b.sh(
                "echo 2 >/proc/sys/net/ipv6/conf/b0/use_tempaddr",
                "ip address add fd01::2/64 dev b0 mngtmpaddr",
                "ip address add fd02::2/64 dev b0 preferred_lft 0",
                "echo 1 >/proc/sys/net/ipv6/conf/b0/accept_dad",
                "echo 1000 >/proc/sys/net/ipv6/conf/b0/dad_transmits",
                "ip address add fd00::1/64 dev b0",
                "ip address add fd03::2/64 dev b0",
                "ip link add dark type veth peer name unplugged",
                "ip address add 10.9.3.2/24 dev dark",
                "ip link set dark up");
        Wait.until(() -> b.sh("ip address show b0").contains("dadfailed"), () -> "the duplicate goes unnoticed");
        assertContains(b.sh("ip address show b0"), "temporary", "deprecated", "tentative");

        assertEquals(List.of("127.0.0.1", "[::1]", "[fd00::2]", "[fd01::2]"), offered(listen()));
    }
}
