package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Tunnel;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes keep what they have read of their hosts, and still follow what happens to them. */
class ChangingHostTest extends TcpFixture {
    private static final String FAST_SECOND_LINK = "tcp.speed-mbps=a1=100000,b1=100000";

    private static String open(Child client, String peer) {
        int before = client.count("^(dialled open|failed)");
        client.tell("connect " + peer);
        return client.await("^(dialled open|failed).*", before + 1).group();
    }

    private static Command traced(Command command, Path log) {
        return command.under(
                "strace", "-f", "--seccomp-bpf", "-qq", "--decode-pids=comm", "--trace=%file", "-o", log + "");
    }

    /** Leaves out the JVM's own threads, and those on which a node watches its host. */
    private static List<String> fileCalls(Path log) throws IOException {
        return Files.readAllLines(log).stream()
                .filter(line -> line.matches("\\d+<(java|weft-\\d).*\"/.*"))
                .toList();
    }

    @Test
    void aWarmConnectTouchesNoFileAtEitherEnd(@TempDir Path folder) throws IOException {
        assumeTrue(Command.of("sh", "-c", "strace -qq --trace=none true").run().status() == 0, "needs strace");
        makeHosts();
        Path atServer = folder.resolve("server");
        Path atClient = folder.resolve("client");
        String cidr = "interfaces=10.9.0.0/16";
        Child server = start(traced(witness(cidr, "workers=2"), atServer).on(b), "listen " + EVERYWHERE);
        Child client = start(traced(witness(cidr), atClient).on(a));
        List<String> peers = List.of(B, server.awaitListening());
        peers.forEach(peer -> client.tell("cycle " + peer + " 3"));
        client.await("^cycled", 2);
        List<String> coldServer = fileCalls(atServer);
        List<String> coldClient = fileCalls(atClient);
        assertContains(coldServer.toString(), "/proc/net/route");
        assertContains(coldClient.toString(), "/proc/net/route");

        peers.forEach(peer -> client.tell("cycle " + peer + " 25"));
        client.await("^cycled", 4);

        assertEquals(
                List.of(), fileCalls(atServer).stream().skip(coldServer.size()).toList());
        assertEquals(
                List.of(), fileCalls(atClient).stream().skip(coldClient.size()).toList());
    }

    @Test
    void aLinkThatComesUpLaterIsOfferedChosenAndFailedOverFrom() {
        makeHosts();
        Child server = start(witness(FAST_SECOND_LINK, "workers=2").on(b), "listen " + EVERYWHERE);
        Child client = start(witness(FAST_SECOND_LINK).on(a));
        String earlyAddress = server.awaitListening();
        assertContains(open(client, B), "tcp a0");

        addSecondLink();
        Wait.until(() -> open(client, B).contains("-> b1 10.9.1.2:7000"), client::toString);
        // Each of the server's workers, and by the address that it gave before.
        assertContains(open(client, earlyAddress), "tcp a1");
        assertContains(open(client, earlyAddress), "tcp a1");

        client.tell("stream");
        client.await("^streaming");
        a.sh("ip link delete a1");
        assertContains(open(client, B), "tcp a0");
        client.await("^dialled moved: tcp a0", 3);
        assertEquals(0, client.count("^(dialled )?failed"), client::toString);
    }

    @Test
    void bothHostsAreRenumberedJustBeforeAConnect() {
        makeHosts();
        Child server = start(witness("interfaces=10.0.0.0/8").on(b), "listen " + EVERYWHERE);
        Child client = start(witness("interfaces=10.0.0.0/8").on(a));
        server.awaitListening();
        assertContains(open(client, B), "tcp a0");

        a.sh("ip link delete a0");
        addSecondLink();
        assertContains(open(client, "tcp://10.9.1.2:7000"), "tcp a1 10.9.1.1", "-> b1");
    }

    @Test
    void aTunnelThatHasJustComeUpKeepsItsConnection() {
        makeHosts();
        String fastLink = "tcp.speed-mbps=a0=100000,b0=100000";
        Child server = start(witness(fastLink).on(b), "listen " + EVERYWHERE);
        Child client = start(witness(fastLink).on(a));
        server.awaitListening();
        assertFalse(open(client, B).contains("tunnel"));

        Tunnel.join(network, "tun", a, "10.7.0.1/24", b, "10.7.0.2/24");
        assertContains(open(client, "tcp://10.7.0.2:7000"), "tcp vpn0", "stays on the tunnel vpn0");
    }
}
