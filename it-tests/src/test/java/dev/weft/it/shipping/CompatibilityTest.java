package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares every exported package, by japicmp, with the commit that {@code api-baseline.txt} names. */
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
    void nothingThatTheBaselineExportedIsBroken() throws IOException {
        assumeTrue(
                Checkout.git("rev-parse", "--is-shallow-repository").equals("false"),
                "a shallow clone lacks the baseline; run git fetch --unshallow");
        String commit =
                Files.readString(Checkout.ROOT.resolve("api-baseline.txt")).strip();
        Path zip = folder.resolve("baseline.zip");
        Checkout.git("archive", "--output=" + zip, commit);
        try (FileSystem baseline = FileSystems.newFileSystem(zip)) {
            assertEquals(
                    List.of(),
                    breaks(
                            compile(baseline.getPath("/"), MODULES, UnaryOperator.identity()),
                            compile(Checkout.ROOT, MODULES, UnaryOperator.identity())));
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
        String found = breaks(compile(Checkout.ROOT, List.of("api"), UnaryOperator.identity()), changed)
                .toString();
        assertTrue(found.contains("pause") && found.contains("demanded"), found);
        assertFalse(found.contains("added") || found.contains("offered"), found);
    }

    private static List<String> breaks(Api older, Api newer) {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getClassPathEntries()
                .addAll(List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1)));
        List<String> breaks = new ArrayList<>();
        older.packages().stream()
                .filter(name -> !newer.packages().contains(name))
                .forEach(name -> breaks.add(name + " is no longer exported"));
        for (JApiClass type : new JarArchiveComparator(options)
                .compare(
                        new JApiCmpArchive(older.jar().toFile(), "old"),
                        new JApiCmpArchive(newer.jar().toFile(), "new"))) {
            String name = type.getFullyQualifiedName();
            if (!older.packages().contains(name.substring(0, name.lastIndexOf('.')))) {
                continue;
            }
            Map<String, JApiCompatibility> parts = new LinkedHashMap<>();
            parts.put("", type);
            parts.put("superclass", type.getSuperclass());
            type.getInterfaces().forEach(part -> parts.put(part.getFullyQualifiedName(), part));
            type.getFields().forEach(part -> parts.put(part.getName(), part));
            Stream.concat(type.getConstructors().stream(), type.getMethods().stream())
                    .forEach(part -> parts.put(
                            part.getName()
                                    + part.getParameters().stream()
                                            .map(one -> one.getType())
                                            .toList() + "#" + parts.size(),
                            part));
            parts.forEach((member, part) -> part.getCompatibilityChanges().stream()
                    .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                    .filter(change -> !isAllowed(
                            change.getType(), older.implementedOnlyByWeft().contains(name)))
                    .forEach(change -> breaks.add(name + " " + member + ": " + change.getType())));
        }
        return breaks;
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
