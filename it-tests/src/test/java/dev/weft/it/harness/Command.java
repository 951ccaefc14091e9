package dev.weft.it.harness;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A command line that a test is about to run. The methods that adjust it return the same object. */
public final class Command {
    private final List<String> wrappers = new ArrayList<>();
    private final List<String> words = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private List<String> entry = List.of();
    private File folder;

    private Command() {}

    /** Runs any program. */
    public static Command of(String... words) {
        return new Command().with(words);
    }

    /** Runs the {@code weft} command from the classes under test. */
    public static Command weft(String... arguments) {
        return java(dev.weft.cli.Main.class, arguments);
    }

    /** Runs a main class in a JVM with the tests' class path, tuned to start quickly. */
    public static Command java(Class<?> main, String... arguments) {
        // Under emulation, making the jars and the archive would take longer than they save.
        Command jvm = Boolean.getBoolean("emulated")
                ? jvm(System.getProperty("java.class.path"))
                : jvm(Jars.CLASS_PATH).jvmOptions(ClassArchive.OPTION);
        return jvm.with(main.getName()).with(arguments);
    }

    static Command jvm(String classPath) {
        return of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                classPath);
    }

    /** Appends arguments. */
    public Command with(String... arguments) {
        words.addAll(List.of(arguments));
        return this;
    }

    /** Appends {@code --set KEY=VALUE} for each of {@code settings}. */
    public Command set(String... settings) {
        Stream.of(settings).forEach(setting -> with("--set", setting));
        return this;
    }

    /** Adds options for the JVM of {@link #java} or {@link #weft}. */
    public Command jvmOptions(String... options) {
        words.addAll(words.indexOf("-cp"), List.of(options));
        return this;
    }

    /** Runs {@link #java} or {@link #weft} on another JDK. */
    public Command onJdk(Path home) {
        words.set(0, home.resolve("bin/java").toString());
        words.remove(ClassArchive.OPTION);
        return this;
    }

    /** Runs it through a program that ends by becoming it, such as {@code prlimit --nofile=64}. */
    public Command under(String... wrapper) {
        wrappers.addAll(0, List.of(wrapper));
        return this;
    }

    /** Lets it receive SIGINT, which a build that was started in the background passes on as ignored. */
    public Command interruptible() {
        return under("env", "--default-signal=INT");
    }

    /** Sets an environment variable. */
    public Command env(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Sets the working folder. */
    public Command inFolder(Path workingFolder) {
        folder = workingFolder.toFile();
        return this;
    }

    /** Runs it on a host of a {@link Network}. */
    public Command on(Namespace host) {
        return entering(host.entry());
    }

    Command entering(List<String> namespaces) {
        entry = namespaces;
        return this;
    }

    /** Starts it. The caller closes the result. */
    public Child start() {
        List<String> line =
                Stream.of(entry, wrappers, words).flatMap(List::stream).toList();
        ProcessBuilder builder = new ProcessBuilder(line).directory(folder);
        builder.environment().keySet().removeIf(name -> name.startsWith("WEFT_"));
        builder.environment().putAll(environment);
        try {
            return new Child(String.join(" ", line).replaceAll(" -cp \\S+", " -cp ..."), builder.start());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs it to its end, within {@link Wait#PATIENCE}. */
    public Result run() {
        try (Child child = start()) {
            return child.awaitExit();
        }
    }
}
