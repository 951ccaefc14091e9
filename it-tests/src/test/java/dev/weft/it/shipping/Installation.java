package dev.weft.it.shipping;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Weft as a user gets it: cloned, installed into an empty Maven repository, and its archive unpacked. */
final class Installation {
    private static final Duration BUILD_LIMIT = Duration.ofMinutes(10);

    // The user's own repository is only read, and only to save downloads.
    private static final String SETTINGS = """
            <settings>
              <profiles><profile>
                <id>cache</id>
                <repositories><repository>%1$s</repository></repositories>
                <pluginRepositories><pluginRepository>%1$s</pluginRepository></pluginRepositories>
              </profile></profiles>
              <activeProfiles><activeProfile>cache</activeProfile></activeProfiles>
            </settings>
            """;
    private static final String CACHE =
            "<id>cache</id><url>%s</url><releases><checksumPolicy>ignore</checksumPolicy></releases>";

    private final Path folder;

    Installation(Path folder) throws IOException {
        this.folder = folder;
        Checkout.assumeProgram("bash");
        Checkout.assumeProgram("tar");
        Checkout.git("clone", "--quiet", ".", sources().toString());
        // Changes to tracked files come along, so that they can be tested before they are committed.
        Path changes = folder.resolve("changes.patch");
        Checkout.git("diff-index", "--patch", "--binary", "--output=" + changes, "HEAD");
        if (Files.size(changes) > 0) {
            Checkout.git("-C", sources().toString(), "apply", changes.toString());
        }
        String cache = Path.of(System.getProperty("localRepository")).toUri().toASCIIString();
        Files.writeString(
                folder.resolve("settings.xml"), SETTINGS.formatted(CACHE.formatted(cache.replace("&", "&amp;"))));
        maven(
                sources(),
                "-Dquick",
                "-Dmaven.test.skip",
                "-pl",
                "!bench,!examples,!examples/netty,!it-tests",
                "install");

        Path archive = sources().resolve("dist/target/weft-" + Checkout.VERSION + ".tar.gz");
        Command.of("tar", "-xzf", archive.toString())
                .inFolder(Files.createDirectory(home().getParent()))
                .run()
                .expectStatus(0);
    }

    Path sources() {
        return folder.resolve("clone");
    }

    Path repository() {
        return folder.resolve("repository");
    }

    /** Returns the unpacked archive, whose path has a space in it. */
    Path home() {
        return folder.resolve("my programs/weft-" + Checkout.VERSION);
    }

    Command weft(String... arguments) {
        return Command.of(home().resolve("bin/weft").toString()).with(arguments).inFolder(folder);
    }

    /** Runs Maven on {@code project} with the private repository, and expects success. */
    void maven(Path project, String... arguments) {
        // Maven merges a user's and a global settings file. Take the place that holds no mirror or proxy of the user's.
        boolean hasUserSettings = Files.exists(Path.of(System.getProperty("user.home"), ".m2", "settings.xml"));
        try (Child maven = Command.of(
                        Path.of(System.getProperty("maven.home"), "bin", "mvn").toString())
                .with("-B", "-q", "-Dmaven.repo.local=" + repository())
                .with(
                        hasUserSettings ? "-gs" : "-s",
                        folder.resolve("settings.xml").toString())
                .with(arguments)
                .env("JAVA_HOME", System.getProperty("java.home"))
                .env("MAVEN_OPTS", System.getenv().getOrDefault("MAVEN_OPTS", "") + " -XX:TieredStopAtLevel=1")
                .inFolder(project)
                .start()) {
            maven.awaitExit(BUILD_LIMIT).expectStatus(0);
        }
    }
}
