package dev.weft.core.datagram;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The header of one packet, read or written in place and used again for the next. See docs/wire-datagram.md. */
final class Packet {
    static final int VERSION = 1;
    static final int HEADER_SIZE = 28;
    static final int CHECKSUM_SIZE = 4;
    static final int MIN_SIZE = 256;
    static final int MAX_SIZE = 65_535;

    static final int OPEN = 1;
    static final int ACCEPT = 2;
    static final int DATA = 3;
    static final int ACK = 4;
    static final int CLOSE = 5;
    static final int QUERY = 6;

    /** A CRC-32C follows the payload. */
    static final int CHECKSUMMED = 1;
    /** The sender waits for an acknowledgement. */
    static final int ACK_NOW = 2;
    /** The sender holds packets past {@link #ack}, so the header alone does not show what was lost. */
    static final int GAPS = 4;
    /** No earlier packet carried this {@link #echo}, so it measures a round trip. */
    static final int FIRST_ECHO = 8;

    private final CRC32C crc = new CRC32C();

    int kind;
    int flags;
    long connection;
    int sequence;
    int ack;
    int stamp;
    int echo;

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /**
     * Reads the header and narrows {@code in} to the payload. Returns false for anything but a whole packet of this
     * version.
     */
    boolean read(ByteBuffer in, boolean needsChecksum) {
        int start = in.position();
        int limit = in.limit();
        if (limit - start < HEADER_SIZE || in.get(start) != VERSION) {
            return false;
        }
        int kindAndFlags = Byte.toUnsignedInt(in.get(start + 1));
        kind = kindAndFlags >>> 4;
        flags = kindAndFlags & 0xf;
        int end = start + HEADER_SIZE + in.getChar(start + 2);
        boolean intact = has(CHECKSUMMED)
                ? end + CHECKSUM_SIZE <= limit && in.getInt(end) == checksum(in, start, end)
                : end <= limit && !needsChecksum;
        if (!intact) {
            return false;
        }
        connection = in.getLong(start + 4);
        sequence = in.getInt(start + 12);
        ack = in.getInt(start + 16);
        stamp = in.getInt(start + 20);
        echo = in.getInt(start + 24);
        in.limit(end).position(start + HEADER_SIZE);
        return true;
    }

    /** Writes the packet at the position of {@code out}, which stays as it is, and returns its size. */
    int write(ByteBuffer out, byte[] payload, int length) {
        int start = out.position();
        int end = start + HEADER_SIZE + length;
        out.putInt(start, VERSION << 24 | kind << 20 | flags << 16 | length)
                .putLong(start + 4, connection)
                .putInt(start + 12, sequence)
                .putInt(start + 16, ack)
                .putInt(start + 20, stamp)
                .putInt(start + 24, echo)
                .put(start + HEADER_SIZE, payload, 0, length);
        if (!has(CHECKSUMMED)) {
            return end - start;
        }
        out.putInt(end, checksum(out, start, end));
        return end + CHECKSUM_SIZE - start;
    }

    private int checksum(ByteBuffer bytes, int start, int end) {
        int limit = bytes.limit();
        crc.reset();
        crc.update(bytes.limit(end));
        bytes.limit(limit).position(start);
        return (int) crc.getValue();
    }
}
