package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Weft;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What only a real process shows: signals, its working directory, and the demo's second JVM. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it has no SIGTERM")
class ProcessTest {
    private final List<Process> processes = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void endProcesses() {
        processes.forEach(Process::destroyForcibly);
    }

    private Process start(String... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Ddev.weft.cli.plugins=" + folder.resolve("plugins"),
                // The JVM's own warnings would go to standard output.
                "-Xlog:disable",
                "-Xlog:all=warning:stderr",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(List.of(args));
        command.add("--set=transports=tcp");
        Process process = new ProcessBuilder(command).directory(folder.toFile()).start();
        processes.add(process);
        return process;
    }

    private static String awaitLine(Process process, String text) throws IOException {
        BufferedReader reader = process.inputReader(UTF_8);
        String line;
        do {
            line = reader.readLine();
            assertNotNull(line, "the process ended without printing " + text);
        } while (!line.contains(text));
        return line;
    }

    private static Run finish(Process process) throws IOException, InterruptedException {
        String out = process.inputReader(UTF_8).lines().collect(Collectors.joining("\n"));
        return new Run(
                process.waitFor(), out, new String(process.getErrorStream().readAllBytes(), UTF_8));
    }

    @Test
    void aSignalEndsPingWithASummaryAndServeWithAnOrderlyClose() throws Exception {
        Process serve = start("serve", "tcp://127.0.0.1:0");
        String ready = awaitLine(serve, "listening");
        assertTrue(ready.matches("listening tcp://127\\.0\\.0\\.1:[1-9]\\d*"), ready);
        String peer = ready.substring("listening ".length());

        Process ping = start("ping", peer, "-i", "3600");
        awaitLine(ping, "seq=1 ");
        ping.toHandle().destroy();
        finish(ping).expect(0).prints("1 sent, 1 received").prints("round trip: min");

        try (Node node = Weft.builder().set("transports", "tcp").open()) {
            Connection connection = node.connect(peer, (from, message) -> {}).get();
            serve.toHandle().destroy();
            connection.closed().get();
        }
        assertEquals("", finish(serve).expect(0).out());
    }

    @Test
    void includesNestFromTheWorkingDirectory() throws Exception {
        Files.writeString(folder.resolve("weft.conf"), "include \"site.conf\"");
        Files.writeString(folder.resolve("site.conf"), "include \"host.conf\"");
        Files.writeString(folder.resolve("host.conf"), "weft.workers = 3");
        finish(start("info", "--settings")).expect(0).prints("host.conf:1");
    }

    @Test
    void aDamagedJarInTheArchivesFolderIsNamed() throws Exception {
        Files.writeString(Files.createDirectory(folder.resolve("plugins")).resolve("cut.jar"), "PK");
        finish(start("info")).expect(0).prints("cut.jar").prints("the jar cannot be read");
    }

    @Test
    void theDemoMeasuresAgainstASecondProcess() throws Exception {
        JsonNode json = finish(start("demo", "--seconds", "0.1", "--json", "--set=path-timeout=5s"))
                .expect(0)
                .json();
        assertEquals("confirmed", json.at("/paths/0/verdict").asText());
        assertEquals(3, json.at("/ping/received").asInt());
        assertTrue(json.at("/bandwidth/bytesPerSecond").asLong() > 0, json::toString);
    }
}
