package dev.weft.it.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Places for what a test compiles. */
public final class Scratch {
    private Scratch() {}

    /** Makes a new folder under {@code target}, so that no test JVM rewrites a library that another is loading. */
    public static Path folder(String name) {
        try {
            return Files.createTempDirectory(
                    Path.of(System.getProperty("project.root"), "it-tests/target"), name + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
