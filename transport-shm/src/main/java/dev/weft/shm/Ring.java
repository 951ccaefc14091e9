package dev.weft.shm;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.ProtocolException;
import java.nio.ByteOrder;

/**
 * The layout of one direction of a link.
 *
 * <p>Records start on cache lines, with an eight-byte header that is written last. The reader polls the place of the
 * next header, which the writer has zeroed beforehand, so the news and the first bytes cross in one line. A header
 * holds the record's number and its payload's length, or an order, which is negative. Nothing that is read from the
 * ring is trusted.
 *
 * <p>A ring costs both ends memory, so it is no larger than both ends' {@link RingBudget budgets} allow. The writer says
 * in the control page that it has a demand for a grown ring, and the reader answers there with an allowance.
 */
final class Ring {
    /** The size with which a ring starts, and to which it returns. */
    static final int RESTING_SIZE = 16 * 1024;

    /** The same, where either end has many links. Small messages wrap more often in it, which adds to their latency. */
    static final int CROWDED_RESTING_SIZE = 4 * 1024;

    static final int LARGEST_SIZE = 64 * 1024 * 1024;
    static final int LINE = 64;
    static final int HEADER = Long.BYTES;

    /** Small enough that the reader copies one record while the writer copies the next. */
    static final int MAX_PAYLOAD = 32 * 1024 - HEADER;

    /** The next record is at the ring's start. */
    static final int WRAP = -1;

    /** The ring is twice as large from here on. */
    static final int GROW = -2;

    /** The reader is to say at once how far it has come. */
    static final int REPORT = -3;

    /** The rest of this line is one of the {@link Notes}. */
    static final int NOTE = -4;

    static final int NOTE_SIZE = LINE - HEADER;

    static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private Ring() {}

    static long header(int sequence, int lengthOrOrder) {
        return (long) sequence << 32 | Integer.toUnsignedLong(lengthOrOrder);
    }

    /** Returns the order to {@link #WRAP} into a smaller ring. The reader frees the rest, being the last to touch it. */
    static int shrinkTo(int size) {
        return -size;
    }

    static int recordSize(int payload) {
        return (HEADER + payload + LINE - 1) & -LINE;
    }

    static IOException corrupt(String what) {
        return new ProtocolException("the peer has corrupted the shared memory: " + what);
    }
}
