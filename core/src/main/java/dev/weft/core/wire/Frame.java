package dev.weft.core.wire;

import java.nio.ByteBuffer;

/** The header that every frame starts with. {@code docs/wire-protocol.md} has the whole format. */
public final class Frame {
    public static final int HEADER_SIZE = 24;

    /** The header of a {@link #PIECE} or an {@link #ADMIT}, which goes on with the transfer's fields. */
    public static final int TRANSFER_HEADER_SIZE = 48;

    /** The longest body of a {@link #DATA} or {@link #PIECE} frame. */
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
    /** Bytes of a transfer. */
    public static final int PIECE = 10;
    /** Asks for a range of a transfer; with an empty range in a new round, asks the peer to stop. */
    public static final int ADMIT = 11;
    /** Says that the stream has been dropped from an offset on. */
    public static final int REWIND = 12;
    /** Says that the next {@link #DATA} starts where a {@link #REWIND} asked. */
    public static final int REWOUND = 13;
    /** Says that the listener is stopping. */
    public static final int GO_AWAY = 14;
    /** Says that no more is wanted of an operation's transfer. */
    public static final int DONE = 15;
    /** Asks for a {@link #DONE} that a lost link may have swallowed. */
    public static final int QUERY = 16;
    /** Says that a rail has been given up. */
    public static final int DROP = 17;
    /** Numbers the sender's ticks, on every lane of a session that has rails. */
    public static final int BEAT = 18;

    /** Describes a region that the link itself can reach. */
    public static final int EXPOSE = 19;

    /** Asks the peer to stop using such a region through the link. */
    public static final int RETRACT = 20;

    /** Says that it has. */
    public static final int RETRACTED = 21;

    /** Says how many bytes of large gets and puts the links have moved by themselves. */
    public static final int MOVED = 22;

    /** Asks the peer to begin no more direct accesses, since the sender is about to end. */
    public static final int SETTLE = 23;

    /** Says that none is under way, and how many have been resumed by frames. */
    public static final int SETTLED = 24;

    /** Gives the time, by the sender's clock, from which it will trust the pages of the peer's files for a while. */
    public static final int LEASE = 25;

    /** The highest type that is not optional. */
    static final int LAST = LEASE;

    /** A receiver skips the types from here up that it does not know. */
    public static final int FIRST_OPTIONAL = 128;

    /** Asks for an answer without delay. */
    public static final int ACK_NOW = 1;
    /** Says that the peer's {@link #END} has arrived. */
    public static final int END_SEEN = 2;
    /** On an {@link #END}: asks the peer to end its direction too. */
    public static final int CLOSE = 4;
    /** Says that the application is not taking messages. */
    public static final int PAUSED = 8;
    /** Says that the listener has too many peers to answer probes of idle links. */
    public static final int CROWDED = 16;
    /** Says that the sender is owed an answer and has heard nothing on this link for {@code suspect-timeout}. */
    public static final int UNANSWERED = 32;

    private Frame() {}

    public static int headerSize(int type) {
        return type == PIECE || type == ADMIT ? TRANSFER_HEADER_SIZE : HEADER_SIZE;
    }

    /** Writes the fields that every header has at {@code index}, without moving the position. */
    public static void putHeader(
            ByteBuffer out, int index, int type, int flags, int length, long acknowledged, long limit, int seen) {
        out.putLong(index, (long) type << 56 | (long) flags << 48 | length);
        out.putLong(index + 8, acknowledged);
        out.putLong(index + 16, (limit - acknowledged) << 32 | Integer.toUnsignedLong(seen));
    }

    /** Writes the further fields of the header at {@code index}, without moving the position. */
    public static void putTransfer(ByteBuffer out, int index, long transfer, long offset, int round, int count) {
        out.putLong(index + 24, transfer).putLong(index + 32, offset);
        out.putInt(index + 40, round).putInt(index + 44, count);
    }

    /** Returns a whole frame, as the first of its link's session, in a new buffer. */
    public static ByteBuffer of(int type, long acknowledged, long limit, byte[] body) {
        ByteBuffer frame = ByteBuffer.allocate(headerSize(type) + body.length);
        putHeader(frame, 0, type, 0, body.length, acknowledged, limit, 0);
        return frame.put(headerSize(type), body);
    }

    /** Returns a whole frame that belongs to no session. */
    public static ByteBuffer of(int type, byte[] body) {
        return of(type, 0, 0, body);
    }

    /** Returns whether a frame is about what its own link reaches of memory, and so may come on any lane. */
    public static boolean isAboutLink(int type) {
        return type >= EXPOSE && type <= MOVED;
    }
}
