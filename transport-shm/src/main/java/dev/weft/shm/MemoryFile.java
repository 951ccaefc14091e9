package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import dev.weft.linux.SharedMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Names a sealed memfd, which cannot shrink, so that no mapping of it can fault.
 *
 * <p>A peer opens it through {@code /proc}. Passing the descriptor over a socket would also reach a peer in another
 * container, but would give it the whole file for ever. This way a peer gets only what the kernel lets it take anyway.
 *
 * @param descriptor its number in the owner's process
 * @param id tells it from a later file with that number
 */
record MemoryFile(int descriptor, long id) {
    static final int ENCODED_SIZE = Integer.BYTES + Long.BYTES;

    private static final int SEEK_END = 2;

    /** A signal makes some kernels undo a whole {@code fallocate}. */
    private static final long RESERVE_STEP = 16 << 20;

    private static final Semaphore DESCRIPTORS = new Semaphore(descriptorLimit());

    /** Returns a file of zeros with memory behind all of it. */
    static MemoryFile create(long size) throws IOException {
        if (!DESCRIPTORS.tryAcquire()) {
            throw new IOException("this process has as many memory files as it may");
        }
        long id = ThreadLocalRandom.current().nextLong();
        MemoryFile file;
        try {
            int flags = SharedMemory.MFD_CLOEXEC | SharedMemory.MFD_ALLOW_SEALING;
            file = new MemoryFile(Errno.check(SharedMemory.memfd_create(name(id), flags), "cannot make a memfd"), id);
        } catch (Errno | LinkageError e) {
            DESCRIPTORS.release();
            throw new IOException(e.getMessage(), e);
        }
        try {
            file.fill(size);
            return file;
        } catch (Errno e) {
            file.close();
            throw e;
        }
    }

    static MemoryFile decode(ByteBuffer bytes) {
        return new MemoryFile(bytes.getInt(), bytes.getLong());
    }

    ByteBuffer encode(ByteBuffer bytes) {
        return bytes.putInt(descriptor).putLong(id);
    }

    /** Opens the file of process {@code owner}, which must have {@code size} bytes at least. The caller closes the result. */
    int open(int owner, boolean isWritable, long size) throws IOException {
        // The number may have passed to a device or a pipe, which merely opening could disturb.
        String path = "/proc/" + owner + "/fd/" + descriptor;
        int handle = Errno.check(Libc.open(path, SharedMemory.O_PATH | Libc.O_CLOEXEC, 0), "cannot open " + path);
        int opened;
        try {
            String pinned = "/proc/self/fd/" + handle;
            if (!Files.readSymbolicLink(Path.of(pinned)).toString().equals("/memfd:" + name(id) + " (deleted)")) {
                throw new IOException(path + " is another file");
            }
            int flags = (isWritable ? Libc.O_RDWR : Libc.O_RDONLY) | Libc.O_NONBLOCK | Libc.O_CLOEXEC;
            opened = Errno.check(Libc.open(pinned, flags, 0), "cannot open " + path);
        } finally {
            Libc.close(handle);
        }
        int seals = Libc.fcntl(opened, SharedMemory.F_GET_SEALS, 0);
        if (seals < 0 || (seals & SharedMemory.F_SEAL_SHRINK) == 0 || Libc.lseek(opened, 0, SEEK_END) < size) {
            Libc.close(opened);
            throw new IOException(path + " is too short, or could shrink");
        }
        return opened;
    }

    /** For the owner, once. Mappings stay valid. */
    void close() {
        Libc.close(descriptor);
        DESCRIPTORS.release();
    }

    private void fill(long size) throws Errno {
        for (long done = 0; done < size; ) {
            long step = Math.min(RESERVE_STEP, size - done);
            if (Libc.fallocate(descriptor, 0, done, step) == 0) {
                done += step;
            } else if (Libc.errno() != Errno.EINTR) {
                throw Errno.last("cannot reserve " + size + " bytes");
            }
        }
        int seals = SharedMemory.F_SEAL_SHRINK | SharedMemory.F_SEAL_GROW | SharedMemory.F_SEAL_SEAL;
        Errno.check(Libc.fcntl(descriptor, SharedMemory.F_ADD_SEALS, seals), "cannot seal a memfd");
    }

    private static String name(long id) {
        return "weft-" + HexFormat.of().toHexDigits(id);
    }

    private static int descriptorLimit() {
        try {
            return (int) Math.min(4096, Libc.softLimit(Libc.RLIMIT_NOFILE) / 8);
        } catch (Errno e) {
            return 0;
        }
    }
}
