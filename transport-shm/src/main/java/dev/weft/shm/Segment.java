package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import dev.weft.linux.Region;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * The memory of one link: a control page and two rings in a sparse file. A page is touched only after {@code fallocate}
 * has backed it, because touching a hole in a full tmpfs raises SIGBUS.
 */
final class Segment implements AutoCloseable {
    static final int DIALLER = 0;
    static final int LISTENER = 1;

    private static final int CONTROL_SIZE = 4096;
    private static final int SEEK_END = 2;
    private static final int FALLOC_FL_KEEP_SIZE = 1;
    private static final int FALLOC_FL_PUNCH_HOLE = 2;

    /** Two cache lines, since processors fetch them in pairs. */
    private static final int SPACING = 128;

    /** Where either end says that it has many links, before the listener accepts. */
    private static final int CROWDED_INDEX = 6 * SPACING;

    private static final int ANSWERS_INDEX = 8 * SPACING;
    private static final int ANSWERS_SIZE = 1024;

    final int maxRingSize;
    final ByteBuffer memory;

    private final int descriptor;
    private final Region region;
    private int restingSize = Ring.RESTING_SIZE;

    private Segment(int descriptor, int maxRingSize, boolean isCrowded) throws Errno {
        this.descriptor = descriptor;
        this.maxRingSize = maxRingSize;
        allocate(0, CONTROL_SIZE);
        region = Region.map(descriptor, 0, CONTROL_SIZE + 2 * maxRingSize, Libc.MAP_SHARED);
        memory = region.buffer();
        if (isCrowded) {
            Ring.LONGS.setVolatile(memory, CROWDED_INDEX, 1L);
        }
        settleRestingSize();
        try {
            reserve(DIALLER, restingSize);
            reserve(LISTENER, restingSize);
        } catch (Errno e) {
            region.close();
            throw e;
        }
    }

    static Segment create(Path file, int maxRingSize, boolean isCrowded) throws IOException {
        int descriptor = openFile(file, Libc.O_CREAT | Libc.O_EXCL);
        try {
            Errno.check(Libc.ftruncate(descriptor, CONTROL_SIZE + 2L * maxRingSize), "cannot size the rings");
            return new Segment(descriptor, maxRingSize, isCrowded);
        } catch (IOException e) {
            Libc.close(descriptor);
            throw e;
        }
    }

    static Segment open(Path file, boolean isCrowded) throws IOException {
        int descriptor = openFile(file, 0);
        try {
            long ringSize = (Libc.lseek(descriptor, 0, SEEK_END) - CONTROL_SIZE) / 2;
            if (ringSize < Ring.RESTING_SIZE || ringSize > Ring.LARGEST_SIZE || Long.bitCount(ringSize) != 1) {
                throw Ring.corrupt("its file has an impossible size");
            }
            Segment segment = new Segment(descriptor, (int) ringSize, isCrowded);
            if (isCrowded) {
                // The dialler may have reserved more.
                segment.trim(DIALLER, segment.restingSize);
                segment.trim(LISTENER, segment.restingSize);
            }
            return segment;
        } catch (IOException e) {
            Libc.close(descriptor);
            throw e;
        }
    }

    private static int openFile(Path file, int flags) throws Errno {
        int ownerOnly = 0b110_000_000;
        int descriptor = Libc.open(file.toString(), Libc.O_RDWR | Libc.O_CLOEXEC | flags, ownerOnly);
        return Errno.check(descriptor, "cannot open the rings");
    }

    /** Returns where {@code side} says what it wants to be woken for. */
    static int wishesIndex(int side) {
        return side * SPACING;
    }

    /** Returns where the reader of the ring that {@code writer} fills says how far it has come. */
    static int progressIndex(int writer) {
        return (2 + writer) * SPACING;
    }

    /** Returns where that reader says how large the ring may be. The writer fetches it in one line with the progress. */
    static int allowanceIndex(int writer) {
        return progressIndex(writer) + Long.BYTES;
    }

    /** Returns where {@code writer} says whether it has use for a grown ring. */
    static int demandIndex(int writer) {
        return (4 + writer) * SPACING;
    }

    /** Returns where {@code writer} says that its loans have ended. */
    static int loansEndedIndex(int writer) {
        return demandIndex(writer) + Long.BYTES;
    }

    /** Returns where the reader answers what {@code writer} has {@linkplain Notes#OFFER offered} in a slot. */
    static int answerIndex(int writer, int slot) {
        return ANSWERS_INDEX + writer * ANSWERS_SIZE + slot * Long.BYTES;
    }

    /** Follows the end that has many links, if one has. The dialler calls it once the listener has accepted. */
    void settleRestingSize() {
        if ((long) Ring.LONGS.getVolatile(memory, CROWDED_INDEX) != 0) {
            restingSize = Ring.CROWDED_RESTING_SIZE;
        }
    }

    int restingSize() {
        return restingSize;
    }

    /** Returns the memory behind it while its rings have not grown. */
    int footprint() {
        return CONTROL_SIZE + 2 * restingSize;
    }

    int ringIndex(int writer) {
        return CONTROL_SIZE + writer * maxRingSize;
    }

    /** Makes sure that the first {@code size} bytes of a ring have memory behind them. */
    void reserve(int writer, int size) throws Errno {
        allocate(ringIndex(writer), size);
    }

    /** Frees what lies beyond the first {@code size} bytes of a ring. A file system that cannot do so keeps it. */
    void trim(int writer, int size) {
        int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
        Libc.fallocate(descriptor, mode, (long) ringIndex(writer) + size, (long) maxRingSize - size);
    }

    private void allocate(int offset, int length) throws Errno {
        while (Libc.fallocate(descriptor, 0, offset, length) < 0) {
            if (Libc.errno() != Errno.EINTR) {
                throw Errno.last("cannot reserve shared memory");
            }
        }
    }

    /** Lets the peer learn from the kernel which process {@code side} is. */
    void sign(int side) throws Errno {
        Locks.sign(descriptor, side);
    }

    /** Returns the id of the process that has {@linkplain #sign signed} as {@code side}, and still has the link. */
    int processOf(int side) throws IOException {
        int process = Locks.holder(descriptor, side);
        if (process <= 0) {
            throw new IOException("the peer has gone, or is in another process namespace");
        }
        return process;
    }

    /** Call it once. */
    @Override
    public void close() {
        region.close();
        Libc.close(descriptor);
    }
}
