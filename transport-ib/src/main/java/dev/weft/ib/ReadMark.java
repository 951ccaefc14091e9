package dev.weft.ib;

import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Random bytes at the end of a read's buffer, which the read's last packet overwrites. Soft-RoCE can report success for
 * a read that it gave up half way, and the buffer's older bytes would then pass for the peer's.
 */
final class ReadMark {
    /** No read may be shorter. */
    static final int SIZE = Long.BYTES;

    /** Every MTU is a multiple of this. */
    private static final int SMALLEST_MTU = 256;

    private long value = ThreadLocalRandom.current().nextLong();

    /**
     * Returns how many of {@code left} bytes, at least {@link #SIZE}, to read into {@code room}, a multiple of 256: as many as fit, or a
     * little less where the mark would straddle two packets, or the rest would be too short for one.
     */
    static int fit(int left, int room) {
        int length = Math.min(left, room);
        return isTooShort(length % SMALLEST_MTU) || isTooShort(left - length) ? length - SIZE : length;
    }

    private static boolean isTooShort(int piece) {
        return piece > 0 && piece < SIZE;
    }

    /** Marks a buffer and returns the mark. Each is new, since an application may read into the same bytes twice at once. */
    long put(ByteBuffer bytes, int offset, int length) {
        bytes.putLong(offset + length - SIZE, ++value);
        return value;
    }

    static boolean remains(long mark, ByteBuffer bytes, int offset, int length) {
        return bytes.getLong(offset + length - SIZE) == mark;
    }
}
