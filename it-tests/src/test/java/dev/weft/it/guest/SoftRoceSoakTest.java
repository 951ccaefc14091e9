package dev.weft.it.guest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Boots the Soft-RoCE guest once, runs every test class named {@code *InGuest} in it, and reports each test as its own.
 * A soak run adds those named {@code *InSoakGuest}. System property {@code guest.classes} narrows them by a regular expression.
 */
class SoftRoceSoakTest {
    @TestFactory
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    Stream<DynamicTest> inTheGuest(@TempDir Path folder) throws IOException {
        assumeTrue(
                System.getProperty("os.arch").equals("amd64")
                        && Stream.of("qemu-system-x86_64", "busybox", "cpio", "apt-get", "ibv_devinfo")
                                .allMatch(tool -> Files.exists(Path.of("/usr/bin", tool))),
                "needs Debian on x86-64, with the packages that it-tests/lab/softroce-guest lists");
        String root = System.getProperty("project.root");
        String classes = Boolean.getBoolean("soak") ? ".*In(Soak)?Guest" : ".*InGuest";
        try (Child guest = Command.of(System.getProperty("java.home") + "/bin/java", "-cp", classPath(root))
                .jvmOptions("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms512m", "-Xmx1g")
                .jvmOptions("-Demulated=true", "-Dproject.root=" + root, "-Dsoak=" + Boolean.getBoolean("soak"))
                .with(GuestTests.class.getName(), System.getProperty("guest.classes", classes))
                .under(root + "/it-tests/lab/softroce-guest")
                .env("GUEST_TIMEOUT", "1740")
                .env("GUEST_MEMORY", "3G")
                .inFolder(folder)
                .start()) {
            System.out.println(guest.awaitExit(Duration.ofMinutes(30)).expectStatus(0));
        }
        Properties results = new Properties();
        try (var file = Files.newInputStream(folder.resolve(GuestTests.RESULTS))) {
            results.load(file);
        }
        assertFalse(results.isEmpty(), "no test ran in the guest");
        return results.stringPropertyNames().stream()
                .sorted()
                .map(name -> DynamicTest.dynamicTest(name, () -> assertEquals("", results.getProperty(name), name)));
    }

    /** Every JVM in the guest opens every jar, slowly, so it gets only those of the command and of JUnit. */
    private static String classPath(String root) {
        String needed = ".*(junit|opentest4j|apiguardian|jspecify|slf4j|jna|typesafe|picocli|jackson|HdrHistogram).*";
        return Stream.of(System.getProperty("java.class.path").split(":"))
                .filter(entry -> entry.startsWith(root) || entry.matches(needed))
                .collect(Collectors.joining(":"));
    }
}
