package dev.weft.linux;

import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A private folder for JNA's own library, from which it can run, for as long as JNA takes to load. Left to itself, JNA
 * picks folders that are mounted {@code noexec}, logs a stack trace if it finds none, and leaves folders behind: for a
 * user without a passwd entry, one named {@code ?} in the working directory.
 */
final class UnpackFolder implements AutoCloseable {
    private static final String FOLDER = "jna.tmpdir";
    private static final String NO_UNPACKING = "jna.nounpack";

    /** More than the library takes on either processor. */
    private static final int LIBRARY_BYTES = 256 * 1024;

    private final List<String> refusals = new ArrayList<>();
    private final @Nullable Path folder;
    private final String property;
    private final @Nullable String previous;

    /** Points JNA at a new folder or, if none will do, tells it to look only for a library that is installed. */
    UnpackFolder() {
        folder = create();
        property = folder == null ? NO_UNPACKING : FOLDER;
        previous = System.setProperty(property, folder == null ? "true" : folder.toString());
    }

    /** Returns what is wrong with each place, if there is no folder. */
    Optional<String> whyMissing() {
        return folder == null ? Optional.of(String.join("; ", refusals)) : Optional.empty();
    }

    private @Nullable Path create() {
        for (String place : places()) {
            try {
                return createIn(Path.of(place));
            } catch (IOException | InvalidPathException e) {
                refusals.add(place + ": " + reasonOf(e));
            }
        }
        return null;
    }

    private static List<String> places() {
        String chosen = System.getProperty(FOLDER);
        if (chosen != null) {
            return List.of(chosen);
        }
        String home = System.getProperty("user.home");
        Stream<String> ofTheUser = Stream.of(
                        System.getenv("XDG_RUNTIME_DIR"),
                        System.getenv("XDG_CACHE_HOME"),
                        home + "/.cache",
                        home,
                        System.getenv("HOME"))
                .filter(place -> place != null && place.startsWith("/") && new File(place).isDirectory());
        return Stream.concat(Stream.of(System.getProperty("java.io.tmpdir")), ofTheUser)
                .distinct()
                .toList();
    }

    private static Path createIn(Path place) throws IOException {
        if (System.getProperty(FOLDER) != null && !Files.isDirectory(place)) {
            Files.createDirectories(place); // As JNA does.
        }
        Path created = Files.createTempDirectory(place, "weft-jna");
        Path probe = created.resolve("probe");
        try {
            Files.createFile(probe, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            Files.write(probe, new byte[LIBRARY_BYTES]);
            if (!Files.isExecutable(probe)) {
                throw new IOException("mounted noexec");
            }
            Files.delete(probe);
            return created;
        } catch (IOException e) {
            remove(created);
            throw e;
        }
    }

    private static String reasonOf(Exception failure) {
        if (failure instanceof AccessDeniedException) {
            return "Permission denied";
        }
        if (failure instanceof NoSuchFileException) {
            return "No such file or directory";
        }
        return failure instanceof FileSystemException e
                ? Objects.requireNonNullElse(e.getReason(), "Not a directory")
                : String.valueOf(failure.getMessage());
    }

    @Override
    public void close() {
        if (previous == null) {
            System.clearProperty(property);
        } else {
            System.setProperty(property, previous);
        }
        if (folder != null) {
            remove(folder);
        }
    }

    private static void remove(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
            Files.delete(folder);
        } catch (IOException inUse) {
            // NFS keeps a file that is mapped, and with it the empty folder.
        }
    }
}
