package dev.weft.core.wire;

import java.net.ProtocolException;

/**
 * The dialler's first frame on every link.
 *
 * @param ticket names the connect; the same on all its links, and one higher for the next
 * @param worker which of the listener's workers should answer, or {@link #NEW_CONNECTION} for the listener to choose
 */
public record Hello(Terms terms, int ticket, int worker) {
    public static final int NEW_CONNECTION = -1;

    /** Returns the same greeting, for a link that must reach the worker that holds the session. */
    public Hello toWorker(int holder) {
        return new Hello(terms, ticket, holder);
    }

    public byte[] encode() {
        return Fields.encode(out -> {
            terms.write(out);
            out.writeInt(ticket);
            out.writeInt(worker);
        });
    }

    public static Hello decode(byte[] body) throws ProtocolException {
        return Fields.decode("HELLO", body, in -> new Hello(Terms.read(in), in.getInt(), in.getInt()));
    }
}
