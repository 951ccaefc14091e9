package dev.weft.it.harness;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tests' class path with each folder packed into a jar, as in an installed program: a folder needs a free descriptor for each class. */
final class Jars {
    static final String CLASS_PATH = Stream.of(
                    System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Files.isDirectory(Path.of(entry)) ? pack(entry) : entry)
            .collect(Collectors.joining(File.pathSeparator));

    private Jars() {}

    private static String pack(String folder) {
        try {
            File jar = Scratch.folder("jar").resolve("classes.jar").toFile();
            jar.deleteOnExit();
            ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
            if (tool.run(System.out, System.err, "-c0Mf", jar.getPath(), "-C", folder, ".") != 0) {
                throw new IOException("cannot pack " + folder);
            }
            return jar.getPath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
