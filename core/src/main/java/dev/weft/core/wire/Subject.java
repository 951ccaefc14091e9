package dev.weft.core.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The body of {@code DONE}, {@code QUERY}, {@code DROP} and {@code BEAT}: the number of a transfer, a rail or a tick. */
public record Subject(long id) {
    public byte[] encode() {
        return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
    }

    public static Subject decode(String frame, byte[] body) throws ProtocolException {
        return Fields.decode(frame, body, in -> new Subject(in.getLong()));
    }
}
