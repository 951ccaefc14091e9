package dev.weft.it.plugins;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Setting;
import dev.weft.Weft;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Result;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Mistakes in settings and in plugins, as the user of the command sees them. */
class PluginsAndSettingsTest {
    private static final Pattern TRANSPORT_MODULE =
            Pattern.compile("/(?:weft-)?transport-([a-z]+)/(?:target/|[^/]+/weft-)");

    @TempDir
    Path folder;

    @Test
    void mistypedKeysAndPluginsAreAllNamedWithFileLineAndSpelling() throws IOException {
        Files.writeString(folder.resolve("weft.conf"), "weft {\n  transports = tpc\n  conect-timeout = 5s\n}\n");
        Command.weft("info")
                .inFolder(folder)
                .run()
                .expectStatus(2)
                .expectNoStackTrace()
                .expectText(
                        "weft.conf:2: transports: no such plugin 'tpc'; did you mean 'tcp'?",
                        "weft.conf:3: unknown setting 'conect-timeout'; did you mean 'connect-timeout'?");
    }

    @Test
    void aMistypedInterfaceIsNamedWithFileLineAndSpelling() throws IOException {
        Path file = Files.writeString(folder.resolve("site.conf"), "weft.transports = tcp\nweft.interfaces = l0\n");
        Command.weft("info", "--config", file.toString())
                .run()
                .expectStatus(2)
                .expectNoStackTrace()
                .expectText(file + ":2: interfaces: no interface matches 'l0'; did you mean 'lo");
    }

    @Test
    void missingHardwareIsNoMistake() throws IOException {
        Files.createDirectories(folder.resolve("sys/class/net"));
        Files.createDirectories(folder.resolve("proc"));
        Result info = Command.weft("info", "--json")
                .set("transports=ib", "host.root=" + folder)
                .run()
                .expectStatus(0);
        assertFalse(transport(info, "ib").path("available").asBoolean());
        assertFalse(transport(info, "ib").path("reason").asText().isEmpty());
        assertFalse(info.out().contains("no such plugin"));
    }

    @Test
    void theEnvironmentAndSystemPropertiesReachTheNode() {
        Command.weft("info", "--settings")
                .set("transports=tcp")
                .jvmOptions("-Dweft.wrokers=2")
                .run()
                .expectStatus(2)
                .expectText("system property weft.wrokers: unknown setting 'wrokers'; did you mean 'workers'?");
        Command.weft("info", "--settings")
                .set("transports=tcp")
                .env("WEFT_PEER_TIMEOUT", "7 seconds")
                .run()
                .expectStatus(0)
                .expectText("7s", "environment variable WEFT_PEER_TIMEOUT");
    }

    @Test
    void anEmbeddedNodeCanIgnoreItsApplicationsSettings() throws IOException {
        Files.writeString(folder.resolve("weft.conf"), "weft.peer-timeout = 1s");
        Files.writeString(folder.resolve("own.conf"), "weft.close-timeout = 2s");
        Command.java(Embedder.class)
                .inFolder(folder)
                .env("WEFT_WORKERS", "3")
                .jvmOptions("-Dweft.wrokers=2")
                .run()
                .expectStatus(0)
                .expectText("1 worker, peer-timeout changed: false", "close-timeout PT2S");
    }

    static final class Embedder {
        public static void main(String[] arguments) {
            NodeBuilder builder = Weft.builder().externalSettings(false).set("transports", "tcp");
            try (Node node = builder.open()) {
                System.out.println(node.workers().size() + " worker, peer-timeout changed: "
                        + duration(node, "peer-timeout").equals(Duration.ofSeconds(1)));
            }
            try (Node node = builder.settingsFile(Path.of("own.conf")).open()) {
                System.out.println("close-timeout " + duration(node, "close-timeout"));
            }
        }

        private static Duration duration(Node node, String key) {
            return node.settings().get(Setting.duration(key, Duration.ZERO, Duration.ofDays(1), "A shared setting."));
        }
    }

    @Test
    void aPluginThatOnlyOneEndHasIsPassedOverWithoutAWarning() throws IOException {
        String file = Files.writeString(folder.resolve("cluster.conf"), "weft.transports = [\"shm?\", tcp]")
                .toString();
        for (List<Command> ends : List.of(
                List.of(Command.weft(), weftInFatJarKeeping("tcp")),
                List.of(weftInFatJarKeeping("tcp"), Command.weft()))) {
            try (Child server = ends.get(0)
                    .with("serve", "tcp://127.0.0.1:0", "--config", file)
                    .start()) {
                Result ping = ends.get(1)
                        .with("ping", server.awaitListening(), "-c", "1", "--json", "--config", file)
                        .run()
                        .expectStatus(0);
                assertEquals("tcp", ping.json().path("transport").asText());
                assertFalse((ping.err() + server.err()).contains("WARN"), ping + "\n" + server);
            }
        }
    }

    @Test
    void aFatJarThatKeptOneServiceFileIsToldToMergeThem() throws IOException {
        weftInFatJarKeeping("shm")
                .with("ping", "tcp://127.0.0.1:1")
                .run()
                .expectStatus(2)
                .expectNoStackTrace()
                .expectText(
                        "no such plugin 'tcp'",
                        "Plugins found: shm (" + folder.resolve("shm.jar") + ").",
                        "merge the META-INF/services");
    }

    @Test
    void brokenThrowingAndHangingPluginsAreReportedAndTheRestWork() throws IOException {
        Path jar = TestPlugins.offer(
                folder.resolve("broken.jar"),
                "com.example.Missing",
                TestPlugins.Throwing.class.getName(),
                TestPlugins.Hanging.class.getName());
        String[] options = {"--plugins=" + folder, "--set=probe-timeout=8s", "--set=transports=hanging,throwing,tcp"};
        try (Child server =
                Command.weft("serve", "tcp://127.0.0.1:0").with(options).start()) {
            Result info = Command.weft("info", "--json")
                    .with(options)
                    .run()
                    .expectStatus(0)
                    .expectNoStackTrace();
            assertEquals(
                    jar.toString(),
                    transport(info, "com.example.Missing").path("source").asText());
            Map.of("com.example.Missing", "is missing", "throwing", "no libthrowing.so", "hanging", "within 8s")
                    .forEach((name, reason) -> {
                        assertFalse(transport(info, name).path("available").asBoolean(true));
                        assertTrue(transport(info, name).path("reason").asText().contains(reason), info::toString);
                    });
            Command.weft("ping", server.awaitListening(), "-c", "1").run().expectStatus(0);
        }
    }

    @Test
    void noNativeCodeIsLoadedForTransportsThatAreNotEnabled() {
        Result info = Command.weft("info", "--settings")
                .set("transports=tcp")
                .jvmOptions("-verbose:class")
                .run()
                .expectStatus(0)
                .expectText("dev.weft.tcp.TcpProvider source:");
        assertFalse(info.out().contains("com.sun.jna.Native "));
    }

    /** Returns the command with all transports in one jar, which has the service file of only one of them. */
    private Command weftInFatJarKeeping(String transport) throws IOException {
        Path fatJar = folder.resolve(transport + ".jar");
        List<String> classPath = new ArrayList<>(List.of(fatJar.toString()));
        try (FileSystem fat = FileSystems.newFileSystem(fatJar, Map.of("create", "true"))) {
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                Matcher module = TRANSPORT_MODULE.matcher(entry);
                if (!module.find()) {
                    classPath.add(entry);
                    continue;
                }
                try (FileSystem jar = entry.endsWith(".jar") ? FileSystems.newFileSystem(Path.of(entry)) : null) {
                    Path root = jar == null ? Path.of(entry) : jar.getPath("/");
                    copy(root, "dev", fat);
                    if (module.group(1).equals(transport)) {
                        copy(root, TestPlugins.SERVICE_FILE, fat);
                    }
                }
            }
        }
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Command.of(
                java,
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                String.join(File.pathSeparator, classPath),
                "dev.weft.cli.Main");
    }

    private static void copy(Path root, String part, FileSystem target) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(one -> one.startsWith(root.resolve(part)) && Files.isRegularFile(one))
                    .toList()) {
                Path copy = target.getPath(root.relativize(file).toString());
                Files.createDirectories(copy.getParent());
                Files.write(copy, Files.readAllBytes(file));
            }
        }
    }

    private static JsonNode transport(Result info, String name) {
        for (JsonNode transport : info.json().path("transports")) {
            if (transport.path("name").asText().equals(name)) {
                return transport;
            }
        }
        throw new AssertionError("no transport " + name + " in " + info);
    }
}
