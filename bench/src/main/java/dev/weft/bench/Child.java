package dev.weft.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process that a {@link Lab} started. Each wait has a deadline. Its standard error is the harness's own. */
public final class Child implements AutoCloseable {
    private static final long EXIT_SECONDS = 10;

    private final String name;
    private final Process process;
    private final Duration patience;
    private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

    Child(String name, Process process, Duration patience) {
        this.name = name;
        this.process = process;
        this.patience = patience;
        Thread reader = new Thread(this::readAll, "output of " + name);
        reader.setDaemon(true);
        reader.start();
    }

    /** Waits for a line of standard output that holds {@code prefix}, and returns the rest of it. */
    public String awaitLine(String prefix) throws IOException, InterruptedException {
        for (Optional<String> line = next(); line.isPresent(); line = next()) {
            // A JVM's own output, such as that of -XX:+PrintCompilation, may have left a line unfinished.
            int at = line.get().indexOf(prefix);
            if (at >= 0) {
                return line.get().substring(at + prefix.length());
            }
            System.err.println(name + ": " + line.get());
        }
        throw new IOException(name + " ended early, with status " + status());
    }

    /** Waits for the end, and returns the rest of standard output. It throws unless the status is 0. */
    public String output() throws IOException, InterruptedException {
        StringBuilder text = new StringBuilder();
        for (Optional<String> line = next(); line.isPresent(); line = next()) {
            text.append(line.get()).append('\n');
        }
        if (status() != 0) {
            throw new IOException(name + " ended with status " + status() + ": "
                    + text.toString().strip());
        }
        return text.toString();
    }

    /** Waits until the process has a listening TCP socket on {@code port}, without connecting to it. */
    public void awaitListening(int port) throws IOException, InterruptedException {
        String listening = String.format("\\s*\\d+: \\w+:%04X \\w+:0000 0A .*", port);
        long deadline = System.nanoTime() + patience.toNanos();
        while (process.isAlive() && System.nanoTime() - deadline < 0) {
            // The kernel lists listening sockets first.
            try (Stream<String> sockets = Files.lines(Path.of("/proc", Long.toString(process.pid()), "net", "tcp"))) {
                if (sockets.skip(1)
                        .takeWhile(line -> line.contains(" 0A "))
                        .anyMatch(line -> line.matches(listening))) {
                    return;
                }
            }
            Thread.sleep(5);
        }
        throw new IOException(name + " did not listen on port " + port);
    }

    /** Kills the process if it still runs. */
    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    /** Has this JVM take its processes with it. One that is stopped would never see its input end. */
    static void killAllAtExit() {
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
    }

    long pid() {
        return process.pid();
    }

    void writeLine(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
        process.getOutputStream().flush();
    }

    /** Lets the process end by itself, so that a profiler in it can write its recording. */
    void endInput() throws InterruptedException {
        try {
            process.getOutputStream().close();
            process.waitFor(EXIT_SECONDS, TimeUnit.SECONDS);
        } catch (IOException e) {
            System.err.println(name + " had already ended: " + e.getMessage());
        }
        close();
    }

    private Optional<String> next() throws IOException, InterruptedException {
        Optional<String> line = lines.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
        if (Objects.isNull(line)) {
            close();
            throw new IOException(name + " was silent for " + patience.toSeconds() + " s");
        }
        return line;
    }

    private int status() throws InterruptedException {
        if (!process.waitFor(EXIT_SECONDS, TimeUnit.SECONDS)) {
            close();
        }
        return process.exitValue();
    }

    private void readAll() {
        try (BufferedReader reader = process.inputReader(StandardCharsets.UTF_8)) {
            reader.lines().map(Optional::of).forEach(lines::add);
        } catch (IOException | UncheckedIOException e) {
            // Killing the process closes the stream.
        } finally {
            lines.add(Optional.empty());
        }
    }
}
