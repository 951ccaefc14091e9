package dev.weft.it.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Witness;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Hosts with a {@code /dev/shm} of their own, in which whatever is left shows. */
abstract class ShmFixture {
    static final String LOOPBACK = "tcp://127.0.0.1:7000";

    @RegisterExtension
    final Network network = new Network();

    Namespace container(String shmSize) {
        Namespace host = network.host();
        host.sh("mount -t tmpfs -o size=" + shmSize + " shm /dev/shm");
        return host;
    }

    /** A patient node, so that a busy machine does not make it settle for TCP. */
    static Command witness(String... settings) {
        return Command.java(Witness.class)
                .set("path-timeout=30s", "connect-timeout=60s")
                .set(settings);
    }

    Child listening(Command witness, String uri) {
        Child server = network.start(witness);
        server.tell("listen " + uri);
        server.awaitListening();
        return server;
    }

    /** Has {@code client} make its connection with that number, and returns the transport that carries it. */
    static String connect(Child client, String peer, int number) {
        client.tell("connect " + peer);
        return client.await("^dialled open: (\\w+)", number).group(1);
    }

    static void exchangeAndClose(Child client) {
        client.tell("stream");
        client.tell("finish");
        assertEquals("closed", client.await("^dialled (closed|failed.*)").group(1));
    }

    /** Returns the names in {@code /dev/shm}, and then how many KiB of it are in use. */
    static String usage(Namespace host) {
        return host.sh("ls -A /dev/shm", "df -k --output=used /dev/shm | tail -1")
                .strip();
    }
}
