package dev.weft.core.wire;

import java.net.ProtocolException;

/**
 * The dialler's first frame on every link.
 *
 * @param ticket picks the listener's worker; the same on all links of one connect, and one higher for the next
 */
public record Hello(Terms terms, int ticket) {
    public byte[] encode() {
        return Fields.encode(out -> {
            terms.write(out);
            out.writeInt(ticket);
        });
    }

    public static Hello decode(byte[] body) throws ProtocolException {
        return Fields.decode("HELLO", body, in -> new Hello(Terms.read(in), in.getInt()));
    }
}
