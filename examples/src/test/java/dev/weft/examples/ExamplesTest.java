package dev.weft.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExamplesTest {
    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void stopProcesses() {
        processes.forEach(Process::destroyForcibly);
    }

    @Test
    void theEchoPairLosesNothingThroughSmallBuffers() throws Exception {
        String listening = firstLine(start(EchoServer.class, "tcp://127.0.0.1:0"));
        Process client = start(EchoClient.class, listening.substring("listening ".length()));
        String result = firstLine(client);
        assertTrue(result.startsWith("100000 messages echoed over tcp"), result);
        assertEquals(0, client.waitFor());
    }

    @Test
    void theBlockStoreReadsWhatItWrote() throws Exception {
        Process store = start(BlockStore.class);
        assertEquals("version 1: Hello, remote memory", firstLine(store));
        assertEquals(0, store.waitFor());
    }

    @Test
    void theGuiceApplicationGreets() throws Exception {
        Process application = start(GuiceApplication.class);
        assertEquals("Hello, Guice", firstLine(application));
        assertEquals(0, application.waitFor());
    }

    private Process start(Class<?> main, String... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Dweft.send-buffer=64KiB",
                "-Dweft.receive-window=16KiB",
                // The JVM's own warnings would go to standard output.
                "-Xlog:disable",
                "-Xlog:all=warning:stderr",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(args));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        processes.add(process);
        return process;
    }

    private static String firstLine(Process process) throws Exception {
        BufferedReader output = process.inputReader(StandardCharsets.UTF_8);
        return CompletableFuture.supplyAsync(() -> output.lines().findFirst().orElse("no output"))
                .get(2, TimeUnit.MINUTES);
    }
}
