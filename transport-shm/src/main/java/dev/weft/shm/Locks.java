package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;

/** Shared locks on single bytes of a file. They exclude nobody; they are signs of life that the kernel vouches for. */
final class Locks {
    static final int NOBODY = Integer.MIN_VALUE;

    private static final int F_SETLK = 6;
    private static final int F_OFD_GETLK = 36;
    private static final int F_OFD_SETLK = 37;
    private static final short F_RDLCK = 0;
    private static final short F_WRLCK = 1;
    private static final short F_UNLCK = 2;

    private Locks() {}

    /** Takes a lock that lasts until this descriptor is closed and its mappings are gone. */
    static void take(int descriptor, long index) throws Errno {
        fcntl(descriptor, F_OFD_SETLK, F_RDLCK, index);
    }

    /** Takes a lock that names this process, and lasts until it closes any descriptor of the file. */
    static void sign(int descriptor, long index) throws Errno {
        fcntl(descriptor, F_SETLK, F_RDLCK, index);
    }

    /**
     * Returns who holds a lock, other than by {@link #take} on this descriptor: {@link #NOBODY}, the id of a process that
     * has {@linkplain #sign signed} and that this one can see, or else zero or -1.
     */
    static int holder(int descriptor, long index) throws Errno {
        long[] flock = fcntl(descriptor, F_OFD_GETLK, F_WRLCK, index);
        return (short) flock[0] == F_UNLCK ? NOBODY : (int) flock[3];
    }

    private static long[] fcntl(int descriptor, int command, short type, long index) throws Errno {
        long[] flock = {type, index, 1, 0}; // l_type and l_whence, l_start, l_len, l_pid
        Errno.check(Libc.fcntl(descriptor, command, flock), "cannot lock shm.directory");
        return flock;
    }
}
