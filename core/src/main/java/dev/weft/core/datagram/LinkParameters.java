package dev.weft.core.datagram;

import dev.weft.spi.Address;
import dev.weft.spi.PeerText;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * The payload of an opening packet and of its answer.
 *
 * @param connection the id that packets to the sender must carry
 * @param maxSize the sender's largest packet
 * @param wantsChecksum whether the sender's endpoint may deliver damaged packets
 * @param address where the sender is reached
 */
record LinkParameters(long connection, int maxSize, boolean wantsChecksum, Address address) {
    private static final int FIXED_SIZE = 15;

    byte[] encode() {
        byte[] device = address.device().getBytes(StandardCharsets.UTF_8);
        byte[] bytes = address.bytes();
        return ByteBuffer.allocate(FIXED_SIZE + device.length + bytes.length)
                .putLong(connection)
                .putChar((char) maxSize)
                .put((byte) (wantsChecksum ? 1 : 0))
                .putChar((char) device.length)
                .put(device)
                .putChar((char) bytes.length)
                .put(bytes)
                .array();
    }

    /** Returns null if the payload is malformed. Bytes after the address are left for later releases. */
    static @Nullable LinkParameters decode(ByteBuffer in) {
        try {
            long connection = in.getLong();
            int maxSize = in.getChar();
            boolean wantsChecksum = (in.get() & 1) != 0;
            String device = PeerText.escape(new String(field(in), StandardCharsets.UTF_8));
            Address address = new Address(device, field(in));
            return maxSize < Packet.MIN_SIZE ? null : new LinkParameters(connection, maxSize, wantsChecksum, address);
        } catch (BufferUnderflowException e) {
            return null;
        }
    }

    private static byte[] field(ByteBuffer in) {
        int length = in.getChar();
        if (length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] field = new byte[length];
        in.get(field);
        return field;
    }
}
