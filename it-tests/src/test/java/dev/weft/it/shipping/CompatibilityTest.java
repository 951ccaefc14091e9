package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
import japicmp.model.JApiParameter;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the sources against the last release, which {@code api-baseline.txt} names. */
class CompatibilityTest {
    private static final List<String> MODULES = List.of(
            "api",
            "testkit",
            "integrations/guice",
            "integrations/netty",
            "native/linux",
            "native/verbs",
            "transport-ib",
            "transport-raweth",
            "transport-usnic");
    private static final Pattern EXPORT = Pattern.compile("exports ([\\w.]+);");
    private static final Pattern ONLY_WEFT = Pattern.compile("Only[\\s*]+Weft[\\s*]+implements");

    @TempDir
    Path folder;

    /** One state of the sources, compiled. */
    private record Api(Path jar, Set<String> packages, Set<String> implementedOnlyByWeft) {}

    @Test
    void theChangelogListsExactlyWhatIsBroken() throws IOException {
        // Today's core is on the class path, but the release's testkit needs its own.
        List<String> withCore =
                Stream.concat(MODULES.stream(), Stream.of("core")).toList();
        try (FileSystem release = release()) {
            Map<String, String> breaks = breaks(
                    compile(release.getPath("/"), withCore, UnaryOperator.identity()),
                    compile(Checkout.ROOT, MODULES, UnaryOperator.identity()));
            Changelog changelog = new Changelog(Files.readString(Checkout.ROOT.resolve("CHANGELOG.md")), baseline());
            assertEquals(
                    List.of(),
                    changelog.problems(breaks.keySet()),
                    "see Compatibility in CONTRIBUTING.md; japicmp found " + breaks);
        }
    }

    @Test
    void aPluginBuiltForTheLastReleaseCarriesSmallAndLargeMessages() throws IOException {
        Path plugins = Files.createDirectory(folder.resolve("plugins"));
        Path classes = folder.resolve("plugin");
        try (FileSystem release = release()) {
            Path built = compile(
                            release.getPath("/"), List.of("api", "examples/unix-transport"), UnaryOperator.identity())
                    .jar()
                    .resolveSibling("classes");
            String service = "META-INF/services/dev.weft.spi.TransportProvider";
            Files.createDirectories(classes.resolve(service).getParent());
            Files.copy(
                    release.getPath("/examples/unix-transport/src/main/resources", service), classes.resolve(service));
            Files.move(built.resolve("com"), classes.resolve("com"));
        }
        run("jar", "cf", plugins.resolve("unix.jar").toString(), "-C", classes.toString(), ".");

        String uri = "unix://" + folder.resolve("s");
        String[] options = {"--plugins", plugins.toString(), "--set", "transports=unix"};
        try (Child server = Command.weft("serve", uri).with(options).start()) {
            server.awaitListening();
            for (String size : List.of("64", "5MiB")) {
                JsonNode perf = Command.weft("perf", uri, "--test", "bandwidth", "-s", size, "--verify", "--json")
                        .with("--seconds", "0.3", "--warmup", "0")
                        .with(options)
                        .run()
                        .expectStatus(0)
                        .json();
                assertEquals("unix", perf.path("transport").asText());
                assertTrue(perf.path("messages").asLong() > 0, perf::toString);
            }
        }
    }

    @Test
    void theCheckTellsABreakFromAnAddition() throws IOException {
        Api changed = compile(
                Checkout.ROOT,
                List.of("api"),
                source -> source.replace("void pause();", "")
                        .replace(
                                "public interface Node extends AutoCloseable {",
                                "public interface Node extends AutoCloseable { void added();")
                        .replace(
                                "public interface TransportProvider {",
                                "public interface TransportProvider { void demanded(); default void offered() {}"));
        assertEquals(
                Set.of("dev.weft.Connection.pause()", "dev.weft.spi.TransportProvider.demanded()"),
                breaks(compile(Checkout.ROOT, List.of("api"), UnaryOperator.identity()), changed)
                        .keySet());
    }

    private static String baseline() throws IOException {
        return Files.readString(Checkout.ROOT.resolve("api-baseline.txt")).strip();
    }

    private FileSystem release() throws IOException {
        assumeTrue(
                Checkout.git("rev-parse", "--is-shallow-repository").equals("false"),
                "a shallow clone lacks the baseline; run git fetch --unshallow");
        Path zip = folder.resolve("baseline.zip");
        Checkout.git("archive", "--output=" + zip, baseline());
        return FileSystems.newFileSystem(zip);
    }

    /** Returns each broken package, type or member, as the changelog names it, with what happened to it. */
    private static Map<String, String> breaks(Api older, Api newer) {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getClassPathEntries()
                .addAll(List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1)));
        Map<String, String> breaks = new TreeMap<>();
        older.packages().stream()
                .filter(name -> !newer.packages().contains(name))
                .forEach(name -> breaks.put(name, "no longer exported"));
        for (JApiClass type : new JarArchiveComparator(options)
                .compare(
                        new JApiCmpArchive(older.jar().toFile(), "old"),
                        new JApiCmpArchive(newer.jar().toFile(), "new"))) {
            String name = type.getFullyQualifiedName();
            if (!older.packages().contains(name.substring(0, name.lastIndexOf('.')))) {
                continue;
            }
            BiConsumer<String, JApiCompatibility> check = (element, part) -> part.getCompatibilityChanges().stream()
                    .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                    .filter(change -> !isAllowed(
                            change.getType(), older.implementedOnlyByWeft().contains(name)))
                    .forEach(change -> breaks.put(element, change.getType().name()));
            check.accept(name, type);
            if (type.getChangeStatus() == JApiChangeStatus.REMOVED) {
                continue; // Its name stands for its members.
            }
            check.accept(name, type.getSuperclass());
            type.getInterfaces().forEach(part -> check.accept(name, part));
            type.getFields().forEach(part -> check.accept(name + "." + part.getName(), part));
            type.getConstructors().forEach(part -> check.accept(name + parameters(part), part));
            type.getMethods().forEach(part -> check.accept(name + "." + part.getName() + parameters(part), part));
        }
        return breaks;
    }

    private static String parameters(JApiBehavior member) {
        return member.getParameters().stream().map(JApiParameter::getType).collect(Collectors.joining(",", "(", ")"));
    }

    private static boolean isAllowed(JApiCompatibilityChangeType change, boolean implementedOnlyByWeft) {
        return change == JApiCompatibilityChangeType.METHOD_NEW_DEFAULT
                || (implementedOnlyByWeft && change == JApiCompatibilityChangeType.METHOD_ADDED_TO_INTERFACE);
    }

    private Api compile(Path root, List<String> modules, UnaryOperator<String> edit) throws IOException {
        Path work = Files.createTempDirectory(folder, "api");
        Api api = new Api(work.resolve("api.jar"), new HashSet<>(), new HashSet<>());
        String classes = work.resolve("classes").toString();
        List<String> javac = new ArrayList<>(List.of(
                "-proc:none", "-encoding", "UTF-8", "-d", classes, "-cp", System.getProperty("java.class.path")));
        for (String module : modules) {
            Path sources = root.resolve(module).resolve("src/main/java");
            for (Path file : Files.exists(sources) ? Checkout.files(sources, ".java") : List.<Path>of()) {
                String text = edit.apply(Files.readString(file));
                String name = sources.relativize(file).toString();
                if (name.equals("module-info.java")) {
                    EXPORT.matcher(text)
                            .results()
                            .forEach(export -> api.packages().add(export.group(1)));
                    continue;
                }
                if (ONLY_WEFT.matcher(text).find()) {
                    api.implementedOnlyByWeft().add(name.replace(".java", "").replace('/', '.'));
                }
                Files.createDirectories(work.resolve(name).getParent());
                javac.add(Files.writeString(work.resolve(name), text).toString());
            }
        }
        assertNotEquals(Set.of(), api.packages());
        run("javac", javac.toArray(String[]::new));
        run("jar", "cf", api.jar().toString(), "-C", classes, ".");
        return api;
    }

    static void run(String tool, String... arguments) {
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output);
        assertEquals(0, ToolProvider.findFirst(tool).orElseThrow().run(writer, writer, arguments), output::toString);
    }
}
