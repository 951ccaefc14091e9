package dev.weft.it.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Unary and streaming grpc-java calls between two processes, on hosts with two wires between them. */
class GrpcTest {
    @RegisterExtension
    final Network network = new Network();

    private Namespace a;
    private Namespace b;

    @Test
    void overSharedMemory() {
        Child client = start("auto");
        client.await("^streaming over shm memory");
        finish(client);
    }

    @Test
    void overTcpAndThroughACut() {
        Child client = start("tcp");
        String first = client.await("^streaming over tcp a(\\d)").group(1);
        a.cut("a" + first);
        b.cut("b" + first);
        assertNotEquals(first, client.await("^streaming over tcp a(\\d)", 2).group(1));
        finish(client);
    }

    @Test
    void underRoundRobinAKilledOrRestartedServerFailsOnlyTheCallsUnderWay(@TempDir Path folder) throws IOException {
        a = network.host();
        b = network.host();
        Namespace c = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "10.9.1.1/24", c, "c0", "10.9.1.2/24");
        a.sh("mount -t tmpfs shm /dev/shm");
        Child killed = network.start(Command.java(GrpcPeer.class).on(b));
        Child restarted = network.start(Command.java(GrpcPeer.class).on(c));
        killed.awaitListening();
        restarted.awaitListening();
        Path names = Files.writeString(folder.resolve("hosts"), "10.9.0.2 servers\n10.9.1.2 servers\n");
        Child client = network.start(Command.java(GrpcBalancer.class, "servers")
                .jvmOptions("-Djdk.net.hosts.file=" + names)
                .on(a));
        killed.await("^called", 3);
        restarted.await("^called", 3);

        killed.kill();
        client.await("^answered", client.count("^answered") + 20);
        int failures = client.count("^failed");
        System.out.println("Calls that failed after a kill: " + failures);
        assertTrue(failures <= 2, client::toString);
        assertEquals(0, client.count("^failed DEADLINE_EXCEEDED"), client::toString);

        // The client sleeps through the restart, so it finds another node at the port instead of a refusal.
        client.signal("STOP");
        restarted.kill();
        Child successor = network.start(Command.java(GrpcPeer.class).on(c));
        successor.awaitListening();
        client.signal("CONT");
        long start = System.nanoTime();
        successor.await("^called");
        Duration waited = Duration.ofNanos(System.nanoTime() - start);
        System.out.println("The restarted server was called after " + waited.toMillis() + " ms");
        assertTrue(waited.toSeconds() < 12, client::toString);
    }

    private Child start(String transports) {
        a = network.host();
        b = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "10.9.1.1/24", b, "b1", "10.9.1.2/24");
        network.start(Command.java(GrpcPeer.class).on(b)).awaitListening();
        return network.start(Command.java(GrpcPeer.class, "10.9.0.2")
                .jvmOptions("-Dweft.transports=" + transports)
                .on(a));
    }

    private static void finish(Child client) {
        client.tell("finish");
        assertEquals("lost 0 on 1 channel", client.await("^lost.*").group());
        client.awaitExit().expectStatus(0).expectNoStackTrace();
    }
}
