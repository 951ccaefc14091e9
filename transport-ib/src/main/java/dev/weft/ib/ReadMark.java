package dev.weft.ib;

import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Random bytes at the end of a read's buffer, which the read's last packet overwrites. Soft-RoCE can report success for
 * a read that it gave up half way, and the buffer's older bytes would then pass for the peer's.
 */
final class ReadMark {
    /** Every MTU is a multiple of this. */
    private static final int SMALLEST_MTU = 256;

    private final long value = ThreadLocalRandom.current().nextLong();

    /** Returns {@code length}, or a little less where the mark would straddle two packets. */
    static int fit(int length) {
        int last = length % SMALLEST_MTU;
        return length > SMALLEST_MTU && last > 0 && last < Long.BYTES ? length - Long.BYTES : length;
    }

    void put(ByteBuffer bytes, int offset, int length) {
        if (length >= Long.BYTES) {
            bytes.putLong(offset + length - Long.BYTES, value);
        }
    }

    boolean remains(ByteBuffer bytes, int offset, int length) {
        return length >= Long.BYTES && bytes.getLong(offset + length - Long.BYTES) == value;
    }
}
