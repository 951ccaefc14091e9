package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Command;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The checkout under test. */
final class Checkout {
    static final Path ROOT = Path.of(System.getProperty("project.root"));
    static final String VERSION = System.getProperty("project.version");

    private Checkout() {}

    /** Runs git in the checkout and returns its output. Skips the test if there is no git, or no history. */
    static String git(String... arguments) {
        assumeTrue(Files.exists(ROOT.resolve(".git")), "this copy of the sources is not a git checkout");
        assumeProgram("git");
        return Command.of("git")
                .with(arguments)
                .inFolder(ROOT)
                .run()
                .expectStatus(0)
                .out()
                .strip();
    }

    static void assumeProgram(String name) {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .anyMatch(folder -> Files.isExecutable(Path.of(folder, name))),
                name + " is not installed");
    }

    static List<Path> files(Path folder, String suffix) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
        }
    }
}
