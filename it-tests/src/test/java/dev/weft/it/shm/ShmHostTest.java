package dev.weft.it.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Wait;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When shared memory is chosen, and what happens when it cannot be. */
class ShmHostTest extends ShmFixture {
    private static final String ACROSS = "tcp://10.9.0.2:7000";

    @Test
    void containersThatShareOnlyTheFolderUseIt() {
        Namespace a = network.host();
        Namespace b = network.host();
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        listening(witness().under("unshare", "--pid", "--ipc", "--kill-child").on(b), ACROSS);
        Child client = network.start(witness().on(a));
        assertEquals("shm", connect(client, ACROSS, 1));
        exchangeAndClose(client);
    }

    @Test
    void containersWithAFolderEachFallThroughAndSayWhy() {
        Namespace a = container("64m");
        Namespace b = container("64m");
        a.link("a0", "10.9.0.1/24", b, "b0", "10.9.0.2/24");
        listening(witness().on(b), ACROSS);
        Child client = network.start(witness().on(a));
        assertEquals("tcp", connect(client, ACROSS, 1));
        Command.weft("reach", ACROSS)
                .set("path-timeout=1s")
                .on(a)
                .run()
                .expectStatus(0)
                .expectText("does not share this node's /dev/shm");
    }

    @Test
    void aFullFolderRefusesNewLinksAndOpenOnesCarryOn() {
        Namespace host = container("36k");
        listening(witness().on(host), LOOPBACK);
        network.start(Command.weft("serve", "shm://named").on(host)).awaitListening();
        Child client = network.start(witness().on(host));
        assertEquals("shm", connect(client, LOOPBACK, 1));
        assertEquals("36", usage(host));
        assertEquals("tcp", connect(client, LOOPBACK, 2));
        client.tell("connect shm://named");
        client.await("^failed: NO_PATH.*/dev/shm is full.*--shm-size");
        exchangeAndClose(client);
        Wait.until(() -> usage(host).equals("0"), () -> usage(host));

        // These rings would grow, and cannot.
        assertVerified(perf("shm://named").on(host));
    }

    @Test
    void aListenerWithoutDescriptorsSaysSoAndRecovers() {
        Namespace host = container("64m");
        Child server = listening(witness().env("LC_ALL", "C").on(host), "shm://named");
        Child client = network.start(witness().on(host));
        assertEquals("shm", connect(client, "shm://named", 1));

        server.limitDescriptors(3);
        client.tell("connect shm://named");
        server.await("Cannot answer a dial to shm://named: Too many open files. Raise ulimit -n");

        server.limitDescriptors(1024);
        assertEquals("shm", connect(network.start(witness().on(host)), "shm://named", 1));
    }

    @Test
    void withoutJnaTheOtherTransportsCarryOn() {
        Namespace host = container("64m");
        listening(witness().on(host), LOOPBACK);
        Command.weft("reach", LOOPBACK)
                .set("path-timeout=1s")
                .jvmOptions("-Djna.nounpack=true", "-Djna.nosys=true")
                .on(host)
                .run()
                .expectStatus(0)
                .expectText("JNA cannot load")
                .expectNoStackTrace();
    }

    @Test
    void tlsRunsOverIt(@TempDir Path folder) {
        String[] tls =
                Keys.settings(folder).entrySet().stream().map(Object::toString).toArray(String[]::new);
        Namespace host = container("64m");
        Child server =
                network.start(Command.weft("serve", "shm://secure").set(tls).on(host));
        assertVerified(perf(server.awaitListening()).set(tls).on(host));
    }

    private static Command perf(String peer) {
        return Command.weft("perf", peer, "--test", "bandwidth", "--seconds", "1", "--verify", "--json");
    }

    private static void assertVerified(Command perf) {
        JsonNode result = perf.run().expectStatus(0).json();
        assertEquals("shm", result.get("transport").asText());
        assertTrue(result.get("messages").asLong() > 0, result::toString);
        for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
            assertEquals(0, result.get(fault).asLong(), fault);
        }
    }
}
