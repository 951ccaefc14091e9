package dev.weft.shm;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The descriptor of an exposed region. It names no process: a peer could then pass off another's memory as its own.
 *
 * @param gate the file of the link's {@link Gate}
 * @param slot the region's place in the gate
 * @param serial what the slot holds while the region is exposed
 * @param block the file that holds the region
 * @param offset where in that file it starts
 */
record Grant(MemoryFile gate, int slot, long serial, MemoryFile block, long offset) {
    private static final int SIZE = 2 * MemoryFile.ENCODED_SIZE + Integer.BYTES + 2 * Long.BYTES;

    /** Reads the descriptor of a region of {@code size} bytes. */
    static Grant decode(byte[] descriptor, long size) throws ProtocolException {
        if (descriptor.length != SIZE) {
            throw new ProtocolException("a region's descriptor has " + descriptor.length + " bytes, not " + SIZE);
        }
        ByteBuffer bytes = ByteBuffer.wrap(descriptor);
        Grant grant = new Grant(
                MemoryFile.decode(bytes), bytes.getInt(), bytes.getLong(), MemoryFile.decode(bytes), bytes.getLong());
        if (grant.slot < 0 || grant.slot >= Gate.SLOTS || grant.serial == 0) {
            throw new ProtocolException("a region's descriptor names an impossible slot");
        }
        if (size <= 0 || grant.offset < 0 || grant.offset > Long.MAX_VALUE - size) {
            throw new ProtocolException("a region's descriptor names an impossible range");
        }
        return grant;
    }

    byte[] encode() {
        ByteBuffer bytes = gate.encode(ByteBuffer.allocate(SIZE)).putInt(slot).putLong(serial);
        return block.encode(bytes).putLong(offset).array();
    }
}
