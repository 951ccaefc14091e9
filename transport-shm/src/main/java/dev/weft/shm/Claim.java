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

    private static final int F_OFD_GETLK = 36;
    private static final int F_OFD_SETLK = 37;
    private static final short F_RDLCK = 0;
    private static final short F_WRLCK = 1;
    private static final short F_UNLCK = 2;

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
            claim.lock(F_OFD_SETLK, F_RDLCK);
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
        return lock(F_OFD_GETLK, F_WRLCK) != F_UNLCK;
    }

    private short lock(int command, short type) throws Errno {
        long[] flock = {type, id, 1, 0}; // l_type and l_whence, l_start, l_len, l_pid
        Errno.check(Libc.fcntl(descriptor, command, flock), "cannot lock shm.directory");
        return (short) flock[0];
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            Libc.close(descriptor);
            descriptor = -1;
        }
    }
}
