package dev.weft.it.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** {@code weft raweth}, with a process at each end of a veth. */
class RawEthToolsTest extends RawEthFixture {
    private static final String IPV4 = " -j 192.0.2.1 -J 192.0.2.2 -k 4000 -K 5000";
    private static final String IPV6 = " --raw_ipv6 -j 2001:db8::1 -J 2001:db8::2 -k 4000 -K 5000";

    private Command onA(String words) {
        return Command.weft(("raweth " + words + " -d a0 -E " + MAC_B + " --json").split(" "))
                .on(a);
    }

    private Command onB(String words) {
        return Command.weft(("raweth " + words + " -d b0 --json").split(" ")).on(b);
    }

    @Test
    void bwCarriesFullTaggedFramesOfManyFlowsAndDumpShowsThem() {
        String flags = IPV6 + " --tcp --vlan_en --tos 40 --flows 1024 -n 1500";
        Child server = network.start(onB("bw --server --timeout 30" + flags));
        Child dump = listening(onB("dump -n 1").with("--rule", "src-ip6 2001:db8::/32 dst-port 5003"));
        server.await("^listening ");
        onA("bw --client --timeout 30 -s 1522 --vlan_pcp 8 -L 9" + flags).run().expectStatus(0);
        JsonNode counted = server.awaitExit().expectStatus(0).json();
        assertEquals(1500 * 1522, counted.get("bytes").asInt());
        assertEquals(0, counted.get("missing").asInt());
        JsonNode frame = dump.awaitExit()
                .expectStatus(0)
                .expectText("id 1, priority 3", "traffic class 0x28", "hop limit 9", "4003 > 5003")
                .json()
                .at("/frames/0");
        assertEquals(1518, frame.get("length").asInt());
        assertTrue(frame.get("intact").asBoolean());
    }

    @Test
    void latTimesBurstsAgainstAForwarderOnVerbs() {
        Child forwarder = listening(withVerbs(onB("forward" + IPV4)).set("raweth.adapters=" + ADAPTERS));
        JsonNode result = onA("lat --client -n 1000 --burst_size 16 --timeout 30" + IPV4)
                .run()
                .expectStatus(0)
                .json();
        assertEquals(1000, result.get("received").asInt());
        assertTrue(result.at("/rttNanos/min").asLong() > 0, result::toString);
        forwarder.signal("TERM");
        assertEquals(
                1000, forwarder.awaitExit().expectStatus(0).json().get("frames").asInt());
    }

    @Test
    void latAnswersInJumboFramesAndSaysWhenNobodyDoes() {
        a.sh("ip link set a0 mtu 9000");
        b.sh("ip link set b0 mtu 9000");
        Child server = listening(onB("lat --server -n 50 --timeout 30"));
        JsonNode result = onA("lat --client -n 50 -s 9018 --timeout 30")
                .run()
                .expectStatus(0)
                .json();
        assertEquals(50, result.get("received").asInt());
        server.awaitExit().expectStatus(0);
        onA("lat --client --timeout 0.01").run().expectStatus(1).expectText("nothing came back");
    }

    @Test
    void framesThatTheDeviceRefusesAreCountedAndHoldUpNoOthers() {
        a.nft("""
                table netdev leaving {
                  chain leaving {
                    type filter hook egress device "a0" priority 0
                    udp dport 5001 drop
                  }
                }""");
        JsonNode result = onA("bw --client --timeout 30 --flows 4 -n 2000" + IPV4)
                .run()
                .expectStatus(0)
                .json();
        assertEquals(1500, result.get("frames").asInt());
        assertEquals(500, result.get("dropped").asInt());
        assertEquals("1500\n", b.sh("cat /sys/class/net/b0/statistics/rx_packets"));
    }

    @Test
    void flowRateStartsAtTheGivenPorts() {
        JsonNode result = onB("flow-rate -n 1024" + IPV4).run().expectStatus(0).json();
        assertEquals(1024, result.get("rules").asInt());
        assertTrue(result.get("firstRule").asText().endsWith("src-port 4000 dst-port 5000"), result::toString);
        assertTrue(result.get("lastRule").asText().endsWith("src-port 5023 dst-port 6023"), result::toString);
    }

    @Test
    void bwRunsBothWaysWithEachEndsOwnAddresses() {
        String both = " -b -F -n 300 --timeout 30 --flows 2 --flows_burst 3";
        Child server = listening(onB("bw -Z --remote_mac " + MAC_A + both)
                .with("--local_ip=192.0.2.2", "--remote_ip=192.0.2.1", "--local_port=5000", "--remote_port=4000"));
        Child dump = listening(onA("dump -n 7 --promiscuous").with("--rule", "src-ip4 192.0.2.2"));
        JsonNode client = onA("bw -P" + both + IPV4).run().expectStatus(0).json();
        for (JsonNode end : List.of(client, server.awaitExit().expectStatus(0).json())) {
            assertEquals(300, end.at("/sent/frames").asInt());
            assertEquals(300, end.at("/received/frames").asInt());
        }
        List<String> ports = Pattern.compile("500\\d > 400\\d")
                .matcher(dump.awaitExit().expectStatus(0).out())
                .results()
                .map(match -> match.group().substring(3, 4))
                .toList();
        assertEquals("0001110", String.join("", ports));
    }

    @Test
    void bwKeepsToItsRateAndAnEndlessServerReportsAsItGoes() {
        String flags = " --dest_ip 192.0.2.2 --report_gbits";
        Child server =
                listening(Command.weft(("raweth bw -Z --run_infinitely -D 0.1 --timeout 0.01" + flags).split(" "))
                        .with("--ib-dev=double_b0")
                        .set("raweth.adapters=" + ADAPTERS)
                        .on(b));
        JsonNode client = onA("bw -P -n 500 -s 1250 --rate_limit 0.01" + flags)
                .run()
                .expectStatus(0)
                .json();
        assertTrue(client.get("framesPerSecond").asInt() <= 1000, client::toString);
        String idle = "^received 0 frames in .* 0.000 Gb/s";
        server.await(idle, server.count(idle) + 2);
        server.signal("TERM");
        server.awaitExit().expectStatus(0).expectText("received 500 frames");
    }

    @Test
    void aSizeThatNoFrameCanHaveBecomesTheNearest() {
        JsonNode large = onA("bw --client -s 1519 -n 5")
                .run()
                .expectStatus(0)
                .expectText("using -s 1518, not 1519: the MTU of a0 is 1500")
                .json();
        assertEquals(5 * 1518, large.get("bytes").asInt());

        JsonNode small = onA("bw --client -s 32 -n 5 --tcp" + IPV6)
                .run()
                .expectStatus(0)
                .expectText("using -s 78, not 32")
                .json();
        assertEquals(5 * 78, small.get("bytes").asInt());
    }
}
