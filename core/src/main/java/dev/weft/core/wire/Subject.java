package dev.weft.core.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The body of the frames that name one transfer, rail, tick, region, count or time. */
public record Subject(long id) {
    public byte[] encode() {
        return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
    }

    public static Subject decode(String frame, byte[] body) throws ProtocolException {
        return Fields.decode(frame, body, in -> new Subject(in.getLong()));
    }
}
