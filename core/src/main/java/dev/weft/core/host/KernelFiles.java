package dev.weft.core.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the small files of sys/ and proc/, any of which may be absent or refuse to be read. */
final class KernelFiles {
    private KernelFiles() {}

    /** Returns the content without surrounding space, or an empty text. */
    static String text(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8).strip();
        } catch (IOException unreadable) {
            return "";
        }
    }

    /** Returns the content as a decimal or {@code 0x} number. */
    static OptionalLong number(Path file) {
        String text = text(file);
        try {
            return text.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Long.decode(text));
        } catch (NumberFormatException garbled) {
            return OptionalLong.empty();
        }
    }

    /** Returns the last part of a symbolic link's target, or an empty text. */
    static String linkName(Path link) {
        try {
            return Files.isSymbolicLink(link)
                    ? String.valueOf(Files.readSymbolicLink(link).getFileName())
                    : "";
        } catch (IOException gone) {
            return "";
        }
    }

    /** Returns the names of the folders in {@code parent}. */
    static Set<String> folders(Path parent) {
        try (Stream<Path> entries = Files.list(parent)) {
            return entries.filter(Files::isDirectory)
                    .map(entry -> String.valueOf(entry.getFileName()))
                    .collect(Collectors.toSet());
        } catch (IOException | UncheckedIOException absent) {
            return Set.of();
        }
    }

    /** Returns a number that stands for {@code text} without revealing it. */
    static long digest(String text) {
        UUID digest = UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
        return digest.getMostSignificantBits() ^ digest.getLeastSignificantBits();
    }
}
