package dev.weft.cli.load;

import dev.weft.Message;
import java.nio.ByteBuffer;

/** The bytes of a test message: its number, then words that depend on both that number and their place. */
final class Numbered {
    private static final long NUMBER_STRIDE = 0x9e3779b97f4a7c15L;
    private static final long OFFSET_STRIDE = 0x2545f4914f6cdd1dL;
    private static final int CHUNK_SIZE = 8192;

    private final int size;
    private final ByteBuffer chunk;

    /** Makes a checker of messages of {@code size} bytes, for one thread at a time. */
    Numbered(int size) {
        this.size = size;
        this.chunk = ByteBuffer.allocate(Math.min(size, CHUNK_SIZE));
    }

    /** Fills {@code target} up to its limit as message {@code number}. */
    static void fill(ByteBuffer target, long number) {
        int size = target.limit();
        int offset = 0;
        for (; offset + Long.BYTES <= size; offset += Long.BYTES) {
            target.putLong(offset, word(number, offset));
        }
        for (; offset < size; offset++) {
            target.put(offset, tailByte(number, offset));
        }
    }

    /** Returns whether every byte is that of message {@code number}. */
    boolean matches(Message message, long number) {
        if (message.size() != size) {
            return false;
        }
        long difference = 0;
        for (int start = 0; start < size; start += CHUNK_SIZE) {
            int length = Math.min(CHUNK_SIZE, size - start);
            message.copyTo(start, chunk.array(), 0, length);
            int at = 0;
            for (; at + Long.BYTES <= length; at += Long.BYTES) {
                difference |= chunk.getLong(at) ^ word(number, start + at);
            }
            for (; at < length; at++) {
                difference |= chunk.get(at) ^ tailByte(number, start + at);
            }
        }
        return difference == 0;
    }

    /** Returns whether {@code bytes} hold message {@code number} up to their limit. */
    static boolean matches(ByteBuffer bytes, long number) {
        long difference = 0;
        int offset = 0;
        for (; offset + Long.BYTES <= bytes.limit(); offset += Long.BYTES) {
            difference |= bytes.getLong(offset) ^ word(number, offset);
        }
        for (; offset < bytes.limit(); offset++) {
            difference |= bytes.get(offset) ^ tailByte(number, offset);
        }
        return difference == 0;
    }

    private static long word(long number, int offset) {
        return offset == 0 ? number : number * NUMBER_STRIDE + offset * OFFSET_STRIDE;
    }

    private static byte tailByte(long number, int offset) {
        return (byte) (number + 31L * offset);
    }
}
