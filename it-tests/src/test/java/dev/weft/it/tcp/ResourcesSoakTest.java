package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Soak;
import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Resources stay flat, and running out of one neither spins nor stops a worker. */
class ResourcesSoakTest extends TcpFixture {
    private static final long MIB = 1 << 20;

    private record Usage(long descriptors, long threads, long direct, long resident, long heap) {}

    @BeforeEach
    void needsLinux() {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/prlimit")), "needs Linux and prlimit");
    }

    private static Usage usage(Child witness) {
        int earlier = witness.count("^usage");
        witness.tell("usage");
        Matcher line = witness.await("^usage: threads=(\\d+) direct=(\\d+) resident=(\\d+) heap=(\\d+)", earlier + 1);
        long[] values = IntStream.rangeClosed(1, 4)
                .mapToLong(group -> Long.parseLong(line.group(group)))
                .toArray();
        return new Usage(witness.descriptors(), values[0], values[1], values[2], values[3]);
    }

    @Test
    void connectingAndClosingLeaksNothing() {
        // A heap that is resident from the start leaves native memory as the only thing that can grow.
        String[] fixedHeap = {"-Xms48m", "-Xmx48m", "-XX:+AlwaysPreTouch", "-XX:MarkSweepAlwaysCompactCount=1"};
        Child server = start(witness().jvmOptions(fixedHeap), "listen " + LOOPBACK);
        Child client = start(witness().jvmOptions(fixedHeap));
        int warmUp = Soak.count(300, 2000);
        int cycles = Soak.count(600, 10_000);

        client.tell("cycle " + server.awaitListening() + " " + warmUp);
        client.await("^cycled");
        usage(server);
        usage(client);
        Map<Child, Usage> before = Map.of(server, usage(server), client, usage(client));
        for (int done = 0, round = 2; done < cycles; done += 200, round++) {
            client.tell("cycle " + server.awaitListening() + " 200");
            client.await("^cycled", round);
        }
        server.await("^accepted closed", warmUp + cycles);

        before.forEach((side, first) -> {
            Wait.until(() -> side.descriptors() <= first.descriptors(), () -> side.descriptors() + " after " + first);
            // Pools add threads under load, and end them once they are idle.
            Wait.until(() -> usage(side).threads() <= first.threads() + 2, () -> usage(side) + " after " + first);
            Usage last = usage(side);
            String both = first + " became " + last;
            System.out.println(cycles + " cycles: " + both);
            assertTrue(last.direct() <= first.direct() + 64 * 1024, both);
            assertTrue(last.resident() <= first.resident() + 8 * MIB, both);
            assertTrue(last.heap() <= first.heap() + MIB / 2, both);
        });
    }

    private static void assertDoesNotSpin(Child child) {
        Wait.until(
                Duration.ofSeconds(20),
                () -> {
                    Duration before = child.cpuTime();
                    Wait.sleep(Duration.ofSeconds(1));
                    return child.cpuTime().minus(before).toMillis() < 100;
                },
                () -> "it spins: " + child);
    }

    private Child streamingClientOf(String peer) {
        Child client = start(witness().env("LC_ALL", "C"), "connect " + peer, "stream");
        client.await("^streaming");
        return client;
    }

    private static void assertFinishes(Child client) {
        client.tell("finish");
        assertEquals(
                "dialled closed", client.await("^dialled (closed|failed).*").group());
    }

    @Test
    void aListenerWithoutDescriptorsServesOnAndRecovers() throws IOException {
        Child server =
                start(weft("serve", LOOPBACK).set("handshake-timeout=10m").env("LC_ALL", "C"));
        String peer = server.awaitListening();
        Child client = streamingClientOf(peer);
        server.limitDescriptors(server.descriptors() + 5);

        List<Socket> crowd = new ArrayList<>();
        try {
            for (int i = 0; i < 30; i++) {
                crowd.add(new Socket(
                        InetAddress.getLoopbackAddress(), URI.create(peer).getPort()));
            }
            server.await("cannot accept.*Too many open files.*ulimit -n");
            assertFinishes(client);
            assertDoesNotSpin(server);
            assertEquals(1, server.count("cannot accept"), server::toString);
        } finally {
            for (Socket socket : crowd) {
                socket.close();
            }
        }
        client.tell("connect " + peer);
        client.await("^connected", 2);
    }

    @Test
    void aDiallerWithoutDescriptorsSaysSoAndRecovers() {
        String peer = start(weft("serve", LOOPBACK)).awaitListening();
        Child client = streamingClientOf(peer);
        client.limitDescriptors(3);
        client.tell("connect " + peer);
        assertContains(client.await("^failed: .*").group(), "descriptors", "ulimit -n");

        client.limitDescriptors(1000);
        assertFinishes(client);
        client.tell("connect " + peer);
        client.await("^connected", 2);
    }

    @Test
    void aMessageLargerThanAllDirectMemoryFailsNoConnection() {
        Child server = start(weft("serve", LOOPBACK).jvmOptions("-XX:MaxDirectMemorySize=2m"));
        String peer = server.awaitListening();
        Child client = streamingClientOf(peer);

        weft("ping", peer, "-c", "1", "-s", "16MiB").run().expectStatus(0).expectText("1 received, 0 failovers");

        assertFinishes(client);
        assertDoesNotSpin(server);
        weft("ping", peer, "-c", "1").run().expectStatus(0);
    }
}
