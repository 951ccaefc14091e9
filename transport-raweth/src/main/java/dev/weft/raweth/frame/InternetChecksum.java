package dev.weft.raweth.frame;

import java.nio.ByteBuffer;

/** The ones' complement sum of RFC 1071. */
final class InternetChecksum {
    private InternetChecksum() {}

    /** Returns the checksum of a range; 0 if the range holds its own right checksum. */
    static int of(ByteBuffer buffer, int at, int length) {
        return finish(sum(buffer, at, length));
    }

    /** Like {@link #of}, with the pseudo-header of the two IP addresses that lie side by side at {@code addresses}. */
    static int ofSegment(ByteBuffer buffer, int addresses, int addressLength, int protocol, int at, int length) {
        return finish(sum(buffer, addresses, 2 * addressLength) + protocol + length + sum(buffer, at, length));
    }

    private static long sum(ByteBuffer buffer, int start, int length) {
        long sum = 0;
        int at = start;
        int end = start + length;
        for (; at <= end - Long.BYTES; at += Long.BYTES) {
            long words = buffer.getLong(at);
            sum += (words >>> 32) + (words & 0xFFFF_FFFFL);
        }
        for (; at <= end - Character.BYTES; at += Character.BYTES) {
            sum += buffer.getChar(at);
        }
        return at < end ? sum + (Byte.toUnsignedLong(buffer.get(at)) << 8) : sum;
    }

    private static int finish(long sum) {
        long folded = sum;
        while (folded > 0xFFFF) {
            folded = (folded >>> 16) + (folded & 0xFFFF);
        }
        return (int) folded ^ 0xFFFF;
    }
}
