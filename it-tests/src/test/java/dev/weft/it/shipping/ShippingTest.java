package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Jdks;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Result;
import dev.weft.spi.TransportProvider;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Uses what is shipped from outside the checkout, as an operator, an application and a plugin's author would. */
@Timeout(value = 12, unit = TimeUnit.MINUTES)
class ShippingTest {
    private static Installation installation;

    @TempDir
    Path folder;

    @BeforeAll
    @Timeout(value = 12, unit = TimeUnit.MINUTES)
    static void install(@TempDir Path shared) throws IOException {
        installation = new Installation(shared);
    }

    @Test
    void theArchiveRunsTheDemoOnEveryJdkWithoutWarnings() throws IOException {
        Path link = Files.createSymbolicLink(
                folder.resolve("weft"), installation.home().resolve("bin/weft"));
        for (Path jdk : Jdks.all()) {
            Result demo = patient(Command.of(link.toString(), "demo", "--seconds", "0.2"))
                    .env("JAVA_HOME", jdk.toString())
                    .inFolder(folder)
                    .run()
                    .expectStatus(0)
                    .expectText("shm");
            assertNoWarning(demo);
        }
    }

    @Test
    void theArchiveCompletesCommandsAndOptions() {
        String script = """
                source "$0"
                offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE="$*"; _complete_weft; echo "${COMPREPLY[*]}"; }
                offer weft dem
                offer weft info --plu
                """;
        Result offered = Command.of(
                        "bash",
                        "-c",
                        script,
                        installation.home().resolve("completion/weft.bash").toString())
                .run();
        assertEquals(List.of("demo", "--plugins"), offered.out().lines().toList(), offered::toString);
    }

    @Test
    void theArchivesRelativeLinksLeadToItsOwnFiles() throws IOException {
        Pattern link = Pattern.compile("]\\((?!\\w+:)([^)#\\s]+)[^)]*\\)");
        List<Path> targets = Checkout.files(installation.home(), ".md").stream()
                .flatMap(page -> link.matcher(read(page))
                        .results()
                        .map(match -> page.resolveSibling(match.group(1)).normalize()))
                .toList();
        assertFalse(targets.isEmpty(), "the archive has no links");
        assertEquals(
                List.of(),
                targets.stream()
                        .filter(target -> !target.startsWith(installation.home()) || !Files.exists(target))
                        .toList());
    }

    @Test
    void theBomListsEveryLibrary() throws IOException {
        Set<String> installed = Checkout.files(installation.repository().resolve("dev/weft"), ".jar").stream()
                .map(jar -> jar.getParent().getParent().getFileName().toString())
                .filter(artifact -> !artifact.equals("weft-cli"))
                .collect(Collectors.toSet());
        Set<String> listed = Pattern.compile("<artifactId>(weft-(?!bom).*)</artifactId>")
                .matcher(Files.readString(installation.sources().resolve("bom/pom.xml")))
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
        assertEquals(installed, listed);
    }

    @Test
    void aLibraryComesWithSourceAndJavadocJars() throws IOException {
        installation.maven(
                installation.sources(), "-Dquick", "-Dmaven.test.skip", "-Pdocumented", "-pl", "api", "install");
        String stem = installation
                .repository()
                .resolve("dev/weft/weft-api/" + Checkout.VERSION + "/weft-api-" + Checkout.VERSION)
                .toString();
        try (JarFile sources = new JarFile(stem + "-sources.jar");
                JarFile javadoc = new JarFile(stem + "-javadoc.jar")) {
            assertNotNull(sources.getEntry("dev/weft/Node.java"));
            assertNotNull(javadoc.getEntry("dev.weft/dev/weft/Node.html"));
        }
    }

    @Test
    void anApplicationRunsOnTheClassPathOnTheModulePathAndShaded() throws IOException {
        Path project = installation.sources().resolve("it-tests/src/test/application");
        installation.maven(project, "-Dbom.version=" + Checkout.VERSION, "package");
        Path target = project.resolve("target");
        String jars = Stream.concat(
                        Stream.of(target.resolve("application-1.jar")),
                        Checkout.files(target.resolve("dependency"), ".jar").stream())
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
        Map<List<String>, String> nativeModuleByLayout = Map.of(
                List.of("-cp", jars, "com.example.app.Main"), "ALL-UNNAMED",
                List.of("-p", jars, "-m", "com.example.app/com.example.app.Main"), "com.sun.jna",
                List.of("-jar", target.resolve("application-1-shaded.jar").toString()), "ALL-UNNAMED");
        for (Path jdk : Jdks.all()) {
            nativeModuleByLayout.forEach((layout, nativeModule) -> {
                String java = jdk.resolve("bin/java").toString();
                Result plain = runApplication(Command.of(java), layout);
                if (plain.err().contains("WARN")) {
                    assertNoWarning(runApplication(Command.of(java, "--enable-native-access=" + nativeModule), layout));
                }
            });
        }
    }

    @Test
    void theGuidesModulesLinkIntoARuntimeThatReadsSettingsAndSpeaksTls() throws IOException {
        Matcher modules = Pattern.compile("--add-modules (\\S+)").matcher(read(Checkout.ROOT.resolve("docs/guide.md")));
        assertTrue(modules.find(), "the guide has no jlink command");
        Path image = folder.resolve("image");
        String libraries = Checkout.files(installation.home().resolve("lib"), ".jar").stream()
                .filter(jar -> jar.getFileName().toString().matches("(weft-(?!cli)|slf4j-api|jspecify|jna).*"))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
        Command.of(Path.of(System.getProperty("java.home"), "bin", "jlink").toString(), "-J-XX:TieredStopAtLevel=1")
                .with("--module-path", libraries, "--add-modules", modules.group(1), "--output", image.toString())
                .run()
                .expectStatus(0);

        StringBuilder settings = new StringBuilder();
        Keys.settings(folder).forEach((key, value) -> settings.append("weft.%s = \"%s\"%n".formatted(key, value)));
        Files.writeString(folder.resolve("weft.conf"), settings);
        String tests = Checkout.ROOT.resolve("it-tests/target/test-classes").toString();
        patient(Command.of(image.resolve("bin/java").toString(), "-cp", tests, LinkedProgram.class.getName()))
                .inFolder(folder)
                .run()
                .expectStatus(0)
                .expectText("CN=alpha over shm");
    }

    @Test
    void aThirdPartysPluginPassesTheContractAndCarriesAPing() throws IOException {
        Path project = installation.sources().resolve("examples/unix-transport");
        installation.maven(project, "package");
        String reports = Checkout.files(project.resolve("target/surefire-reports"), ".txt").stream()
                .map(ShippingTest::read)
                .collect(Collectors.joining());
        assertTrue(Pattern.compile("Tests run: [1-9]").matcher(reports).find(), reports);

        Path jar = project.resolve("target/unix-transport-1.0.jar");
        Path plugins = Files.createDirectory(folder.resolve("plugins"));
        Files.copy(jar, plugins.resolve("unix.jar"));
        String uri = "unix://" + folder.resolve("s");
        try (Child server = installation
                .weft("serve", uri, "--plugins", plugins.toString())
                .set("transports=unix")
                .start()) {
            assertEquals(uri, server.awaitListening());
            // The client finds the plugin the other way: in the archive's own folder.
            Path dropped = Files.copy(jar, installation.home().resolve("plugins/unix.jar"));
            try {
                JsonNode ping = installation
                        .weft("ping", uri, "-c", "3", "-i", "0.01", "--json")
                        .set("unix.read-buffer=4KiB")
                        .run()
                        .expectStatus(0)
                        .json();
                assertEquals("unix", ping.path("transport").asText());
                assertEquals(3, ping.path("received").asInt());
            } finally {
                Files.delete(dropped);
            }
        }
    }

    private Result runApplication(Command java, List<String> layout) {
        // Otherwise Guice has a warning of its own on JDK 24 and later.
        return patient(java)
                .with("-Dguice_bytecode_gen_option=DISABLED")
                .with(layout.toArray(String[]::new))
                .inFolder(folder)
                .run()
                .expectStatus(0)
                .expectText(
                        "plugins: "
                                + BuiltInPlugins.all().stream()
                                        .map(TransportProvider::name)
                                        .toList(),
                        "hello over shm");
    }

    /** Keeps a busy machine from making the program settle for TCP, and warn of it. */
    private static Command patient(Command program) {
        return program.env("WEFT_PATH_TIMEOUT", "30s").env("WEFT_CONNECT_TIMEOUT", "60s");
    }

    private static void assertNoWarning(Result result) {
        assertFalse((result.out() + result.err()).toLowerCase(Locale.ROOT).contains("warn"), result::toString);
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
