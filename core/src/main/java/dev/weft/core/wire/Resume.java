package dev.weft.core.wire;

import java.net.ProtocolException;

/** The body of {@code ATTACHED} and {@code REWIND}: the offset from which the peer is to send its stream. */
public record Resume(long offset) {
    public byte[] encode() {
        return Fields.encode(out -> out.writeLong(offset));
    }

    public static Resume decode(String frame, byte[] body) throws ProtocolException {
        return Fields.decode(frame, body, in -> new Resume(in.getLong()));
    }
}
