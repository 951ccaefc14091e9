package dev.weft.core.plugin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Setting;
import dev.weft.SettingsException;
import dev.weft.TransportStatus;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginsTest {
    private static final Duration PATIENT = Duration.ofMinutes(1);

    @TempDir
    static Path classes;

    @TempDir
    Path folder;

    @BeforeAll
    static void compilePlugins() throws IOException {
        Path source = Files.writeString(classes.resolve("P.java"), """
                import dev.weft.spi.*;
                public abstract class P implements TransportProvider {
                    public String name() { return getClass().getSimpleName().toLowerCase(); }
                    public Transport probe(TransportContext context) { return null; }
                    public Reachability reach(InterfaceDescription a, Address b, Locality c) { return null; }
                    public String format(Address address) { return ""; }
                    public static class Good extends P {}
                    public static class Twin extends P { public String name() { return "good"; } }
                    public static class Newer extends P { public int requiredSpiVersion() { return 99; } }
                    public static class Throws extends P { public Throws() { throw new Error("boom"); } }
                    public static class Hangs extends P { public Hangs() throws Exception { Thread.sleep(600_000); } }
                    public static class Nameless extends P { public String name() { return null; } }
                    public static class Base extends P {}
                    public static class Orphan extends Base {}
                }
                """);
        assertEquals(
                0,
                ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-cp",
                                System.getProperty("java.class.path"),
                                source.toString()));
    }

    @Test
    void eachBrokenPluginIsReportedWithItsJarAndTheRestWork() throws IOException {
        jar("a missing.jar", "Gone");
        jar("b.jar", "Throws");
        jar("c.jar", "Orphan");
        jar("d.jar", "Nameless");
        jar("e.jar", "Newer");
        jar("f.jar", "Good");
        jar("g.jar", "Twin");
        jar("h.jar", "Good");
        Files.writeString(folder.resolve("i.jar"), "cut short");
        try (Plugins plugins = inFolder(PATIENT, any -> {})) {
            assertEquals(List.of("good"), plugins.schema().plugins());
            Map<String, String> expected = Map.of(
                    "a missing.jar", "P$Gone, which is missing",
                    "b.jar", "boom",
                    "c.jar", "NoClassDefFoundError: P$Base",
                    "d.jar", "name() returned null",
                    "e.jar", "needs SPI version 99",
                    "g.jar", "is in both " + folder.resolve("f.jar"),
                    "h.jar", "is in both " + folder.resolve("f.jar"),
                    "i.jar", "cannot be read");
            assertEquals(expected.size(), plugins.broken().size(), plugins.broken()::toString);
            for (TransportStatus status : plugins.broken()) {
                String jar = folder.relativize(Path.of(status.source())).toString();
                assertTrue(status.reason().contains(expected.get(jar)), status::toString);
            }
        }
    }

    @Test
    void aHangingConstructorIsGivenUpOn() throws IOException {
        jar("a.jar", "Hangs");
        jar("b.jar", "Good");
        try (Plugins plugins = inFolder(Duration.ofSeconds(4), any -> {})) {
            assertEquals(List.of("good"), plugins.schema().plugins());
            assertEquals(
                    "its constructor did not finish within 4s",
                    plugins.broken().get(0).reason());
        }
    }

    @Test
    void theInjectorRunsOnTheOpeningThread() throws IOException {
        jar("a.jar", "Good");
        List<Thread> threads = new ArrayList<>();
        inFolder(PATIENT, any -> threads.add(Thread.currentThread())).close();
        assertEquals(List.of(Thread.currentThread()), threads);
    }

    @Test
    void aGivenLoaderIsSearchedUnlessDiscoveryIsOff() throws IOException {
        URL[] jars = {jar("a.jar", "Good").toUri().toURL()};
        List<Path> empty = List.of(Files.createDirectory(folder.resolve("empty")));
        try (URLClassLoader loader = new URLClassLoader(jars, getClass().getClassLoader());
                Plugins on = Plugins.discover(new PluginSources(List.of(), loader, true, empty, any -> {}), PATIENT);
                Plugins off =
                        Plugins.discover(new PluginSources(List.of(), loader, false, empty, any -> {}), PATIENT)) {
            assertTrue(on.schema().plugins().contains("good"));
            assertEquals(List.of(), on.broken());
            assertEquals(List.of(), off.schema().plugins());
        }
    }

    @Test
    void aPluginMustKeepToItsOwnNames() {
        FakeProvider greedy = new FakeProvider("greedy");
        greedy.settings = List.of(Setting.text("workers", "Not its own."));
        List<TransportProvider> providers = List.of(greedy, new FakeProvider("Upper"), new FakeProvider("tls"));
        try (Plugins plugins = Plugins.discover(
                new PluginSources(providers, getClass().getClassLoader(), false, List.of(), any -> {}), PATIENT)) {
            assertEquals(Set.of("greedy", "Upper", "tls"), plugins.schema().brokenPlugins());
        }
    }

    @Test
    void aMissingFolderIsAnError() throws IOException {
        Files.delete(folder);
        String message = assertThrows(SettingsException.class, () -> inFolder(PATIENT, any -> {}))
                .getMessage();
        assertTrue(message.contains(folder + " is not a folder"), message);
    }

    private Plugins inFolder(Duration timeout, Consumer<TransportProvider> injector) {
        return Plugins.discover(
                new PluginSources(List.of(), getClass().getClassLoader(), false, List.of(folder), injector), timeout);
    }

    private Path jar(String name, String provider) throws IOException {
        Path jar = folder.resolve(name);
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
            out.putNextEntry(new JarEntry(ServiceScan.SERVICE_FILE));
            out.write(("P$" + provider + " # a comment\r\n").getBytes(StandardCharsets.UTF_8));
            for (String file : List.of("P.class", "P$" + provider + ".class")) {
                if (Files.exists(classes.resolve(file))) {
                    out.putNextEntry(new JarEntry(file));
                    Files.copy(classes.resolve(file), out);
                }
            }
        }
        return jar;
    }
}
