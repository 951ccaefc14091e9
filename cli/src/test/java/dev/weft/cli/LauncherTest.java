package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The {@code weft} script in a tiny checkout, with scripts in place of Maven and the JVM. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "it needs bash and flock")
class LauncherTest {
    @TempDir
    Path folder;

    private Path checkout;
    private Path source;

    @BeforeEach
    void makeCheckout() throws IOException {
        checkout = folder.resolve("a checkout");
        for (String script : List.of("weft", "scripts/lib/jars.sh")) {
            script(checkout.resolve(script), Files.readString(Path.of(System.getProperty("project.root"), script)));
        }
        source = script(checkout.resolve("cli/src/main/A.java"), "sound");
        Files.createSymbolicLink(folder.resolve("link"), checkout.resolve("weft"));
        script(folder.resolve("jdk/bin/java"), "#!/bin/sh\nprintf '%s\\n' $$ \"$PWD\" \"$@\"\n");
        script(folder.resolve("bin/mvn"), """
                #!/bin/sh
                echo cli/src/main/* >>"$JAVA_HOME/builds"
                echo chatter
                sleep 0.2
                grep -rq broken cli/src && exit 1
                mkdir -p cli/target/jars && touch cli/target/weft-cli.jar
                """);
    }

    private static Path script(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        assertTrue(Files.writeString(file, text).toFile().setExecutable(true));
        return file;
    }

    private Process launch(String... args) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(Stream.of("./link"), Stream.of(args)).toList())
                .directory(folder.toFile());
        builder.environment().put("PATH", folder.resolve("bin") + ":" + System.getenv("PATH"));
        builder.environment().put("JAVA_HOME", folder.resolve("jdk").toString());
        // Bash warns on standard error about a locale that is not installed.
        builder.environment().put("LC_ALL", "C");
        builder.environment().put("JAVA_OPTS", " -Xmx1g\n *");
        return builder.start();
    }

    private static Run finish(Process process) throws IOException, InterruptedException {
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Run(
                process.waitFor(), out, new String(process.getErrorStream().readAllBytes(), UTF_8));
    }

    private List<String> builds() throws IOException {
        return Files.readAllLines(folder.resolve("jdk/builds"));
    }

    @Test
    void becomesTheJvmWithTheCallersFolderOptionsAndArguments() throws Exception {
        Process process = launch("ping", "two words");
        Run run = finish(process).expect(0).prints("\n-Xmx1g\n*\n").prints("Main\nping\ntwo words\n");
        assertTrue(run.out().startsWith(process.pid() + "\n" + folder.toRealPath() + "\n"), run::toString);
    }

    @Test
    void twoAtOnceShareOneBuildAndOnlyAChangeBuildsAgain() throws Exception {
        for (Process process : List.of(launch(), launch())) {
            finish(process).expect(0);
        }
        script(checkout.resolve("cli/src/test/ATest.java"), "a test");
        assertEquals("", finish(launch()).expect(0).err());
        assertEquals(List.of("cli/src/main/A.java"), builds());

        Files.move(source, source.resolveSibling("B.java"));
        finish(launch()).expect(0);
        assertEquals(List.of("cli/src/main/A.java", "cli/src/main/B.java"), builds());
    }

    @Test
    void aFailedBuildShowsItsLogAndRunsNoOldJars() throws Exception {
        assertFalse(finish(launch()).expect(0).toString().contains("chatter"));
        Files.writeString(source, "broken");
        assertEquals(
                "",
                finish(launch())
                        .expect(2)
                        .complains("chatter")
                        .complains("the build failed")
                        .out());
    }
}
