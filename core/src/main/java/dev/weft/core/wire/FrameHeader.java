package dev.weft.core.wire;

import java.nio.ByteBuffer;

/** The fields of the frame that a {@link FrameParser} is reading. The object is used again for the next frame. */
public final class FrameHeader {
    public int type;
    public int flags;
    public int length;
    /** The offset up to which the peer holds this end's stream for good. */
    public long acknowledged;
    /** The offset up to which this end may send. */
    public long limit;
    /** The low 32 bits of the number of body bytes of {@code DATA} and {@code PIECE} that this link has brought the peer. */
    public int seen;

    // Only in PIECE and ADMIT.
    public long transfer;
    public long offset;
    public int round;
    public int count;

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    void read(ByteBuffer bytes, int index) {
        long word = bytes.getLong(index);
        type = (int) (word >>> 56);
        flags = (int) (word >>> 48) & 0xff;
        length = (int) word;
        acknowledged = bytes.getLong(index + 8);
        long flow = bytes.getLong(index + 16);
        limit = acknowledged + (flow >>> 32);
        seen = (int) flow;
        if (Frame.headerSize(type) > Frame.HEADER_SIZE) {
            transfer = bytes.getLong(index + 24);
            offset = bytes.getLong(index + 32);
            round = bytes.getInt(index + 40);
            count = bytes.getInt(index + 44);
        }
    }
}
