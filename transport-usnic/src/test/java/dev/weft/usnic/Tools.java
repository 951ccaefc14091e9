package dev.weft.usnic;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Compiles the tests' C. */
public final class Tools {
    public static final Path SOURCES = Path.of(System.getProperty("project.root"), "transport-usnic/src/test/c");

    private Tools() {}

    /** Runs a command that needs gcc and libfabric's headers, and expects it to succeed. */
    public static void compile(String... command) throws IOException, InterruptedException {
        assumeTrue(
                Files.exists(Path.of("/usr/bin/gcc")) && Files.exists(Path.of("/usr/include/rdma/providers/fi_prov.h")),
                "needs gcc and libfabric-dev");
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertEquals(0, process.waitFor(), output);
    }
}
