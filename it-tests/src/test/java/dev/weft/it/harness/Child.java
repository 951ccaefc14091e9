package dev.weft.it.harness;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A running process, with its output so far. Closing it kills it and whatever it started. */
public final class Child implements AutoCloseable {
    private static final Set<Child> RUNNING = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> RUNNING.forEach(Child::close)));
    }

    private final String command;
    private final Process process;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final List<Thread> readers;

    Child(String command, Process process) {
        this.command = command;
        this.process = process;
        this.readers = List.of(copy(process.getInputStream(), out), copy(process.getErrorStream(), err));
        RUNNING.add(this);
    }

    private static Thread copy(InputStream from, ByteArrayOutputStream to) {
        Thread reader = new Thread(() -> {
            try (from) {
                from.transferTo(to);
            } catch (IOException e) {
                to.writeBytes(("\n[" + e + "]\n").getBytes(StandardCharsets.UTF_8));
            }
        });
        reader.setDaemon(true);
        reader.start();
        return reader;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Returns standard output so far. */
    public String out() {
        return out.toString(StandardCharsets.UTF_8);
    }

    /** Returns standard error so far. */
    public String err() {
        return err.toString(StandardCharsets.UTF_8);
    }

    /** Waits for the line {@code listening PEER}, and returns the peer. */
    public String awaitListening() {
        return await("^listening (\\S+)").group(1);
    }

    /** Waits until a whole line of either stream holds {@code regex}. Fails at once if the process ends first. */
    public Matcher await(String regex) {
        return await(regex, 1);
    }

    /** Like {@link #await(String)}, for the match with that number, counted from 1. */
    public Matcher await(String regex, int occurrence) {
        Pattern pattern = Pattern.compile(regex, Pattern.MULTILINE);
        Supplier<String> problem = () -> "no match " + occurrence + " of /" + regex + "/ from " + this;
        Wait.until(() -> count(regex) >= occurrence || hasEnded(), problem);
        Matcher matcher = pattern.matcher(wholeLines());
        for (int i = 0; i < occurrence; i++) {
            assertTrue(matcher.find(), problem);
        }
        return matcher;
    }

    /** Returns how often {@code regex} matches the whole lines of both streams so far. */
    public int count(String regex) {
        return (int) Pattern.compile(regex, Pattern.MULTILINE)
                .matcher(wholeLines())
                .results()
                .count();
    }

    private String wholeLines() {
        return Stream.of(out(), err())
                .map(text -> text.substring(0, text.lastIndexOf('\n') + 1))
                .collect(Collectors.joining());
    }

    /** Writes a line to standard input. */
    public void tell(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new AssertionError("cannot write to " + this, e);
        }
    }

    /** Sends a signal by its name, such as {@code STOP}, {@code CONT}, {@code TERM} or {@code KILL}. */
    public void signal(String name) {
        assertTrue(isAlive(), this::toString);
        Command.of("sh", "-c", "kill -s " + name + " " + pid()).run().expectStatus(0);
    }

    /** Returns the processor time that it has used. */
    public Duration cpuTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** Returns how many descriptors it has open. Linux only. */
    public long descriptors() {
        try (Stream<Path> open = Files.list(Path.of("/proc/" + pid() + "/fd"))) {
            return open.count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Lets it open no descriptor numbered {@code limit} or higher. */
    public void limitDescriptors(long limit) {
        Command.of("prlimit", "--pid", Long.toString(pid()), "--nofile=" + limit + ":")
                .run()
                .expectStatus(0);
    }

    /** Waits for its end, within {@link Wait#PATIENCE}. */
    public Result awaitExit() {
        return awaitExit(Wait.PATIENCE);
    }

    /** Waits for its end, and that of its output. */
    public Result awaitExit(Duration limit) {
        Wait.until(limit, this::hasEnded, () -> "still running: " + this);
        return new Result(command, process.exitValue(), out(), err());
    }

    private boolean hasEnded() {
        return !process.isAlive() && readers.stream().noneMatch(Thread::isAlive);
    }

    /** Ends it with SIGKILL, and returns once it is gone. */
    public void kill() {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.toHandle().destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
        RUNNING.remove(this);
    }

    @Override
    public void close() {
        kill();
    }

    @Override
    public String toString() {
        return command + "\n--- standard output\n" + out() + "--- standard error\n" + err();
    }
}
