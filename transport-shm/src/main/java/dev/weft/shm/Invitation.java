package dev.weft.shm;

import dev.weft.linux.Libc;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A private folder in which a dialler offers a listener its rings and a socket. It is the only name that this transport
 * ever puts in the file system, and lasts until the listener has looked. Either end removes it, so it outlives neither.
 *
 * @param directory the shared folder
 * @param listenerId what the listener has claimed
 * @param diallerId what the dialler claims for as long as the folder exists
 * @param isDraft whether the dialler is still filling it
 */
record Invitation(Path directory, long listenerId, long diallerId, boolean isDraft) {
    private static final Logger LOG = LoggerFactory.getLogger(Invitation.class);
    private static final Pattern NAME = Pattern.compile("weft-([0-3][0-9a-f]{15})-([0-3][0-9a-f]{15})(\\.new)?");

    /** What is left of the 106 bytes that the JDK allows a socket's path. */
    private static final int MAX_DIRECTORY_BYTES = 58;

    static void checkDirectory(String directory) {
        if (!directory.startsWith("/") || directory.getBytes(StandardCharsets.UTF_8).length > MAX_DIRECTORY_BYTES) {
            throw new IllegalArgumentException(
                    "expected an absolute path of at most " + MAX_DIRECTORY_BYTES + " bytes");
        }
    }

    /** Returns the invitation that an entry of the shared folder is named like, if any. */
    static Optional<Invitation> parse(Path directory, String entry) {
        Matcher name = NAME.matcher(entry);
        return name.matches()
                ? Optional.of(new Invitation(
                        directory,
                        HexFormat.fromHexDigitsToLong(name.group(1)),
                        HexFormat.fromHexDigitsToLong(name.group(2)),
                        name.group(3) != null))
                : Optional.empty();
    }

    Path folder() {
        HexFormat hex = HexFormat.of();
        return directory.resolve(
                "weft-" + hex.toHexDigits(listenerId) + "-" + hex.toHexDigits(diallerId) + (isDraft ? ".new" : ""));
    }

    Path rings() {
        return folder().resolve("rings");
    }

    UnixDomainSocketAddress bell() {
        return UnixDomainSocketAddress.of(folder().resolve("bell"));
    }

    void create() throws IOException {
        Files.createDirectory(
                folder(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    /** Shows this draft to the listener. */
    Invitation publish() throws IOException {
        Invitation published = new Invitation(directory, listenerId, diallerId, false);
        Files.move(folder(), published.folder(), StandardCopyOption.ATOMIC_MOVE);
        return published;
    }

    /** Returns whether it exists as a real folder of this user's. Anything else is neither opened nor removed. */
    boolean isOurs() throws IOException {
        try {
            Map<String, Object> found =
                    Files.readAttributes(folder(), "unix:uid,isDirectory", LinkOption.NOFOLLOW_LINKS);
            return Objects.equals(found.get("isDirectory"), true) && Objects.equals(found.get("uid"), Libc.geteuid());
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    void remove() {
        try {
            if (isOurs()) {
                Files.deleteIfExists(rings());
                Files.deleteIfExists(bell().getPath());
                Files.deleteIfExists(folder());
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove {}: {}", folder(), e.toString());
        }
    }
}
