package dev.weft.it.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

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

    private Child start(String transports) {
        a = network.host();
        b = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        a.link("a1", "10.9.1.1/24", b, "b1", "10.9.1.2/24");
        network.start(Command.java(GrpcPeer.class).on(b)).awaitListening();
        return network.start(Command.java(GrpcPeer.class, "10.9.0.2")
                .jvmOptions("-Dweft.transports=" + transports, "-Dweft.path-timeout=5s")
                .on(a));
    }

    private static void finish(Child client) {
        client.tell("finish");
        assertEquals("lost 0 on 1 channel", client.await("^lost.*").group());
        client.awaitExit().expectStatus(0).expectNoStackTrace();
    }
}
