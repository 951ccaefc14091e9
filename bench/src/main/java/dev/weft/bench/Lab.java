package dev.weft.bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Gives one suite its processes and a scratch folder, and removes them all at its end. For one thread. */
public final class Lab {
    private static final Duration SPARE_TIME = Duration.ofSeconds(45);
    // Below the ephemeral range, and never used twice, because not every peer can bind a port that was just closed.
    private static final AtomicInteger NEXT_PORT = new AtomicInteger(10_000);

    private final Duration warmUp;
    private final Duration patience;
    private final List<String> userJvmOptions;
    private final Path folder;
    private final List<Child> children = new ArrayList<>();
    private final List<JvmPair> pairs = new ArrayList<>();
    private final Map<Object, JvmPair> shared = new HashMap<>();
    private String classPath = System.getProperty("java.class.path");

    Lab(Duration warmUp, Duration length, List<String> userJvmOptions) throws IOException {
        this.warmUp = warmUp;
        this.patience = SPARE_TIME.plus(warmUp).plus(length.multipliedBy(4));
        this.userJvmOptions = userJvmOptions;
        this.folder = Files.createTempDirectory("weft-bench");
    }

    /** Returns a new pair of JVMs, which start at their first trial. */
    public JvmPair pair(Class<? extends Contender> contender, List<String> jvmOptions) {
        JvmPair pair = new JvmPair(
                this,
                contender,
                Stream.concat(jvmOptions.stream(), userJvmOptions.stream()).toList(),
                classPath);
        pairs.add(pair);
        return pair;
    }

    /** Returns the suite's JVMs for Weft's round trips. */
    public JvmPair weftRoundTrips() {
        return shared(Work.Kind.ROUND_TRIPS);
    }

    /** Returns the suite's JVMs for Weft's streams. */
    public JvmPair weftStreams() {
        return shared(Work.Kind.STREAM);
    }

    /** Starts a program. Each word is the text of an object. */
    public Child start(Object... command) throws IOException {
        return start(
                command[0].toString(),
                Arrays.stream(command).map(Object::toString).toList());
    }

    /** Starts a program, which errors call {@code name}. */
    public Child start(String name, List<String> command) throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectError(ProcessBuilder.Redirect.INHERIT);
        Child child = new Child(name, builder.start(), patience);
        children.add(child);
        return child;
    }

    /** Runs a program to its end and returns its standard output. It throws unless the status is 0. */
    public String run(Object... command) throws IOException, InterruptedException {
        try (Child child = start(command)) {
            return child.output();
        }
    }

    /** Compiles a C file among the resources of this package, once, and returns the program. */
    public Path compile(String resource, String... gccOptions) throws IOException, InterruptedException {
        Path program = folder.resolve(resource.replaceFirst("\\.c$", ""));
        if (!Files.exists(program)) {
            Path source = folder.resolve(resource);
            try (InputStream text = Objects.requireNonNull(Lab.class.getResourceAsStream(resource), resource)) {
                Files.write(source, text.readAllBytes());
            }
            run(Stream.concat(Stream.of("gcc", "-O2", "-Wall", "-o", program, source), Stream.of(gccOptions))
                    .toArray());
        }
        return program;
    }

    /** Returns the scratch folder, in which every process starts. */
    public Path folder() {
        return folder;
    }

    /** Returns a port that is free in the run's own namespace. */
    public int freePort() {
        return NEXT_PORT.getAndIncrement();
    }

    /** Returns what {@code declaration} makes, whose JVMs will run {@code otherClassPath}. */
    <T> T declareOn(String otherClassPath, Supplier<T> declaration) {
        String own = classPath;
        classPath = otherClassPath;
        try {
            return declaration.get();
        } finally {
            classPath = own;
        }
    }

    private JvmPair shared(Work.Kind kind) {
        return shared.computeIfAbsent(List.of(kind, classPath), key -> pair(WeftContender.class, List.of()));
    }

    Duration warmUp() {
        return warmUp;
    }

    void stopJvms() throws InterruptedException {
        for (JvmPair pair : pairs) {
            pair.stop();
        }
    }

    void dismantle() throws IOException, InterruptedException {
        stopJvms();
        children.forEach(Child::close);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
