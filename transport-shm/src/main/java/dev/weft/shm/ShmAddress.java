package dev.weft.shm;

import dev.weft.spi.Address;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * A listener's name, and what tells whether a dialler can share memory with it.
 *
 * @param fileSystem the device number of the shared folder, which is the same in every namespace that mounts it
 * @param inode that folder's inode
 * @param user the effective user id
 * @param name empty before there is a listener
 */
record ShmAddress(long fileSystem, long inode, int user, String name) {
    static final String DEVICE = "memory";

    /** Covers the address, the invitation and the rings. */
    private static final byte VERSION = 1;

    private static final int FIXED_BYTES = 21;
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]{0,64}");

    ShmAddress {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("a name has at most 64 letters, digits, dots, hyphens or underscores");
        }
    }

    static boolean hasKnownVersion(Address address) {
        return address.bytes()[0] == VERSION;
    }

    static ShmAddress decode(Address address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.bytes());
        if (bytes.remaining() < FIXED_BYTES || bytes.get() != VERSION) {
            throw new IllegalArgumentException("this is no shared-memory address of version " + VERSION);
        }
        return new ShmAddress(
                bytes.getLong(),
                bytes.getLong(),
                bytes.getInt(),
                StandardCharsets.US_ASCII.decode(bytes).toString());
    }

    Address encode() {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + name.length());
        bytes.put(VERSION).putLong(fileSystem).putLong(inode).putInt(user);
        return new Address(
                DEVICE, bytes.put(name.getBytes(StandardCharsets.US_ASCII)).array());
    }

    ShmAddress named(String newName) {
        return new ShmAddress(fileSystem, inode, user, newName);
    }

    /** Returns this address with the name in {@code shm://NAME}; {@code shm:///} has an empty one. */
    ShmAddress named(URI uri) {
        if (uri.isOpaque()
                || uri.getRawPath().length() > 1
                || uri.getRawQuery() != null
                || uri.getRawFragment() != null) {
            throw new IllegalArgumentException("expected shm://NAME");
        }
        return named(Objects.requireNonNullElse(uri.getRawAuthority(), ""));
    }

    /** Returns the number that this name's listener {@link Claim claims}. Each user has names of its own. */
    long listenerId() {
        UUID digest = UUID.nameUUIDFromBytes((VERSION + "/" + user + "/" + name).getBytes(StandardCharsets.US_ASCII));
        return (digest.getMostSignificantBits() ^ digest.getLeastSignificantBits()) & Claim.ID_MASK;
    }

    @Override
    public String toString() {
        return "shm://" + (name.isEmpty() ? "/" : name);
    }
}
