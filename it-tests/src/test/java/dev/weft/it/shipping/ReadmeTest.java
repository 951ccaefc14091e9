package dev.weft.it.shipping;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The README's first Java block is a whole program. */
class ReadmeTest {
    @RegisterExtension
    final Network network = new Network();

    @TempDir
    Path folder;

    @Test
    void theProgramCompiles() throws IOException {
        CompatibilityTest.run(
                "javac",
                "-proc:none",
                "-Werror",
                "-cp",
                System.getProperty("java.class.path"),
                program().toString());
    }

    /** In a namespace, where its port is sure to be free. */
    @Test
    void theProgramRunsToItsEnd() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Result result = Command.of(
                        java,
                        "-cp",
                        System.getProperty("java.class.path"),
                        program().toString())
                .on(network.host())
                .run()
                .expectStatus(0)
                .expectNoStackTrace();
        assertTrue(result.out().startsWith("42 over "), result::toString);
    }

    private Path program() throws IOException {
        Matcher block = Pattern.compile("```java\\R(.*?\\bclass (\\w+).*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Checkout.ROOT.resolve("README.md")));
        assertTrue(block.find(), "the README has no Java program");
        return Files.writeString(folder.resolve(block.group(2) + ".java"), block.group(1));
    }
}
