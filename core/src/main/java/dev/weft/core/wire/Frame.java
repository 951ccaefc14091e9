package dev.weft.core.wire;

import java.nio.ByteBuffer;

/** The header that every frame starts with. {@code docs/wire-protocol.md} has the whole format. */
public final class Frame {
    public static final int HEADER_SIZE = 24;

    /** The longest body of a {@link #DATA} frame. */
    public static final int MAX_DATA = 2 << 20;

    /** The longest body of any other frame. */
    public static final int MAX_CONTROL = 128 << 10;

    /** How many {@link #PROBE} frames a listener answers on one link. */
    public static final int MAX_PROBES = 4;

    public static final int HELLO = 1;
    public static final int WELCOME = 2;
    public static final int PROBE = 3;
    public static final int ATTACH = 4;
    public static final int ATTACHED = 5;
    public static final int RESET = 6;
    /** Bytes of the session's stream; with none, a plain acknowledgement. */
    public static final int DATA = 7;

    public static final int END = 8;
    public static final int BYE = 9;
    /** A receiver skips the types from here up that it does not know. */
    public static final int FIRST_OPTIONAL = 128;

    /** Asks for an answer without delay. */
    public static final int ACK_NOW = 1;
    /** Says that the peer's {@link #END} has arrived. */
    public static final int END_SEEN = 2;
    /** On an {@link #END}: asks the peer to end its direction too. */
    public static final int CLOSE = 4;

    private Frame() {}

    /** Writes a header at {@code index}, without moving the position. */
    public static void putHeader(
            ByteBuffer out, int index, int type, int flags, int length, long received, long limit) {
        out.putLong(index, (long) type << 56 | (long) flags << 48 | length);
        out.putLong(index + 8, received);
        out.putLong(index + 16, limit);
    }

    /** Returns a whole frame in a new buffer. */
    public static ByteBuffer of(int type, long received, long limit, byte[] body) {
        ByteBuffer frame = ByteBuffer.allocate(HEADER_SIZE + body.length);
        putHeader(frame, 0, type, 0, body.length, received, limit);
        return frame.put(HEADER_SIZE, body);
    }

    /** Returns a whole frame that belongs to no session. */
    public static ByteBuffer of(int type, byte[] body) {
        return of(type, 0, 0, body);
    }
}
