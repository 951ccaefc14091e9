package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import java.nio.file.Path;

/**
 * A sign of life: a lock on one byte of the shared folder itself. It needs no file, is seen from every container that
 * mounts the folder, and ends with its process.
 */
final class Claim implements AutoCloseable {
    /** The bits of an id, which is a file offset. */
    static final long ID_MASK = (1L << 62) - 1;

    private final long id;
    private int descriptor;

    private Claim(Path directory, long id) throws Errno {
        this.id = id;
        String action = "cannot open " + directory;
        descriptor = Errno.check(Libc.open(directory.toString(), Libc.O_RDONLY | Libc.O_CLOEXEC, 0), action);
    }

    /** Claims {@code id}, whether or not someone else has: a folder can take only shared locks. */
    static Claim take(Path directory, long id) throws Errno {
        Claim claim = new Claim(directory, id);
        try {
            Locks.take(claim.descriptor, id);
            return claim;
        } catch (Errno e) {
            claim.close();
            throw e;
        }
    }

    static boolean isTaken(Path directory, long id) throws Errno {
        try (Claim unlocked = new Claim(directory, id)) {
            return unlocked.hasRival();
        }
    }

    boolean hasRival() throws Errno {
        return Locks.holder(descriptor, id) != Locks.NOBODY;
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            Libc.close(descriptor);
            descriptor = -1;
        }
    }
}
