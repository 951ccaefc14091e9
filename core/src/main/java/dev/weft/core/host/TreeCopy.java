package dev.weft.core.host;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Copies chosen files of sys/ and proc/. A general copy will not do: the links of sys/ form loops, its files misstate
 * their sizes, and many refuse to be read. Those are left out, which reads back the same.
 */
final class TreeCopy {
    private TreeCopy() {}

    /** @param pattern a glob for each level, joined by slashes. Globs match only what a folder lists, so never {@code ..} */
    static void copy(Path from, Path to, String pattern) throws IOException {
        int slash = pattern.indexOf('/');
        for (Path entry : matches(from, slash < 0 ? pattern : pattern.substring(0, slash))) {
            Path copy = to.resolve(String.valueOf(entry.getFileName()));
            if (slash < 0) {
                copyEntry(entry, copy);
            } else if (Files.isDirectory(entry)) {
                // What a later pattern goes through is worth more than its name.
                if (Files.isSymbolicLink(copy)) {
                    Files.delete(copy);
                }
                copy(entry, Files.createDirectories(copy), pattern.substring(slash + 1));
            }
        }
    }

    private static List<Path> matches(Path folder, String glob) {
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
            entries.forEach(found::add);
        } catch (IOException | DirectoryIteratorException goneOrClosedToUs) {
            return List.of();
        }
        return found;
    }

    private static void copyEntry(Path entry, Path copy) throws IOException {
        if (Files.exists(copy, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        String linked = KernelFiles.linkName(entry);
        if (Files.isRegularFile(entry)) {
            byte[] content;
            try {
                content = Files.readAllBytes(entry);
            } catch (IOException refused) {
                return;
            }
            Files.write(copy, content);
        } else if (!linked.isEmpty()) {
            // In sys/class, the device that a link names is a sibling of the one that holds it.
            Files.createSymbolicLink(copy, Path.of("..", linked));
        } else if (Files.isDirectory(entry)) {
            Files.createDirectory(copy);
        }
    }
}
