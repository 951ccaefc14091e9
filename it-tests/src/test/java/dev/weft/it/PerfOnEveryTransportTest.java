package dev.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.cli.Main;
import dev.weft.cli.load.Responder;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Jdks;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * {@code weft perf} verifies calls and remote memory on shm, usnic, raweth and TLS. It runs on the newest JDK, whose native
 * calls take another route than the oldest's.
 */
class PerfOnEveryTransportTest {
    private static final List<String> TESTS = List.of("call", "get", "put", "add");

    @RegisterExtension
    final Network network = new Network();

    @Test
    void everyByteAndEveryAddIsRight(@TempDir Path folder) throws IOException {
        Namespace a = network.host();
        Namespace b = network.host();
        a.link("a0", "", b, "b0", "");
        Child rawServer = network.start(
                Command.weft("serve", "raweth://b0").set("transports=raweth").on(b));
        List<Path> jdks = List.copyOf(Jdks.all());
        Command client = Command.java(AllTests.class).onJdk(jdks.get(jdks.size() - 1));
        Keys.settings(folder).forEach((key, value) -> client.with(key + "=" + value));

        String out = client.with(rawServer.awaitListening())
                .on(a)
                .run()
                .expectStatus(0)
                .out();

        List<String> transports = new ArrayList<>();
        for (String line : out.lines().toList()) {
            JsonNode result = new ObjectMapper().readTree(line);
            transports.add(result.get("transport").asText());
            assertTrue(result.get("messages").asLong() > 0, line);
            for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
                assertEquals(0, result.get(fault).asLong(), line);
            }
        }
        assertEquals(
                Stream.of("raweth", "shm", "usnic", "tcp")
                        .flatMap(transport -> TESTS.stream().map(test -> transport))
                        .toList(),
                transports);
    }

    /** Takes the settings of TLS and then a peer on raweth, serves the rest itself, and prints a line of JSON for each test. */
    static final class AllTests {
        private AllTests() {}

        public static void main(String[] args) throws IOException {
            Map<String, String> secured = new HashMap<>(Map.of("transports", "tcp"));
            for (int i = 0; i < args.length - 1; i++) {
                String[] setting = args[i].split("=", 2);
                secured.put(setting[0], setting[1]);
            }
            perf(args[args.length - 1], Map.of("transports", "raweth"));
            serveAndPerf("shm:///", Map.of("transports", "shm"));
            serveAndPerf("usnic://127.0.0.1:0", Map.of("transports", "usnic", "usnic.provider", "udp"));
            serveAndPerf("tcp://127.0.0.1:0", secured);
        }

        private static void serveAndPerf(String uri, Map<String, String> settings) throws IOException {
            NodeBuilder builder = Weft.builder();
            settings.forEach(builder::set);
            try (Node node = builder.open()) {
                perf(node.listen(uri, new Responder().sharing(node)).peer(), settings);
            }
        }

        private static void perf(String peer, Map<String, String> settings) throws IOException {
            for (String test : TESTS) {
                List<String> command = new ArrayList<>(List.of("perf", peer, "--test", test, "--verify", "--json"));
                command.addAll(List.of("-s", test.equals("add") ? "8" : "40000", "--seconds", "0.02", "--warmup", "0"));
                settings.forEach((key, value) -> command.addAll(List.of("--set", key + "=" + value)));
                ByteArrayOutputStream out = new ByteArrayOutputStream();
                int status = Main.run(new PrintStream(out, true, UTF_8), System.err, command.toArray(String[]::new));
                if (status != 0) {
                    System.exit(status);
                }
                System.out.println(new ObjectMapper().readTree(out.toString(UTF_8)));
            }
        }
    }
}
