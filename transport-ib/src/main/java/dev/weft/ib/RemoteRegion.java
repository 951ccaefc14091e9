package dev.weft.ib;

import dev.weft.Access;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Where a region lies in its owner's memory: one window for each segment. It travels as the exposure's descriptor. Every
 * put ends with a read, so a region that may only be written has a last window of one readable byte.
 */
record RemoteRegion(List<Part> parts) {
    /** An address, a key and a length. */
    static final int PART_SIZE = 16;

    /** The {@code length} bytes from offset {@code start} of the region. */
    record Part(long start, long address, int key, int length) {}

    static RemoteRegion unpack(byte[] descriptor, long size, Access access) throws ProtocolException {
        if (descriptor.length % PART_SIZE != 0) {
            throw new ProtocolException("its descriptor has " + descriptor.length + " bytes");
        }
        List<Part> parts = new ArrayList<>();
        long start = 0;
        for (ByteBuffer in = ByteBuffer.wrap(descriptor); in.hasRemaining(); ) {
            Part part = new Part(start, in.getLong(), in.getInt(), in.getInt());
            if (part.length <= 0) {
                throw new ProtocolException("one of its windows has " + part.length + " bytes");
            }
            parts.add(part);
            start += part.length;
        }
        long expected = access == Access.WRITE ? size + 1 : size;
        if (start != expected) {
            throw new ProtocolException("its windows have " + start + " bytes, not " + expected);
        }
        return new RemoteRegion(parts);
    }

    byte[] pack() {
        ByteBuffer out = ByteBuffer.allocate(parts.size() * PART_SIZE);
        parts.forEach(part -> out.putLong(part.address).putInt(part.key).putInt(part.length));
        return out.array();
    }

    /** Returns a part that may be read, if the region may be written. */
    Part readable() {
        return parts.get(parts.size() - 1);
    }

    /** Returns the part that holds an offset of the region. */
    Part partAt(long offset) {
        int low = 0;
        for (int high = parts.size() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (parts.get(middle).start <= offset) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return parts.get(low);
    }
}
