package dev.weft.core.wire;

import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts a link's bytes into frames. Stream data is passed on in place; other bodies are collected as they come. */
public final class FrameParser {
    private static final byte[] EMPTY = {};

    /** Takes the frames. A {@link ProtocolException} ends the link. */
    public interface Sink {
        /** Takes every header, before its body. */
        default void onHeader(int type, int flags, int length, long received, long limit) throws ProtocolException {
            if (type == Frame.DATA) {
                throw unexpected(type);
            }
        }

        /** Takes part of a data frame's body, which is lent for this call. */
        default void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {}

        /** Says that a data frame is complete. */
        default void onDataEnd(int flags) {}

        /** Takes a whole frame of any other type. */
        void onFrame(int type, int flags, byte[] body) throws ProtocolException;
    }

    private Sink sink;
    private @Nullable ByteBuffer splitHeader;
    private @Nullable ByteArrayOutputStream body;
    private int type;
    private int flags;
    private int left;
    private boolean stopped;

    public FrameParser(Sink sink) {
        this.sink = sink;
    }

    /** Returns the error for a frame that may not come at this point. */
    public static ProtocolException unexpected(int type) {
        return new ProtocolException("the peer sent a frame of type " + type + " out of turn");
    }

    /** Sends what follows to another sink, even from the middle of a buffer. */
    public void redirect(Sink sink) {
        this.sink = sink;
    }

    /** Drops whatever follows. */
    public void stop() {
        stopped = true;
    }

    /** Returns whether part of a frame has come. */
    public boolean isInsideFrame() {
        return left > 0 || splitHeader != null;
    }

    /** Returns how many of the next bytes are stream data. */
    public int dataLeft() {
        return type == Frame.DATA && !stopped ? left : 0;
    }

    /** Accounts for stream data that has reached the sink by another way. */
    public void skipData(int count) {
        left -= count;
        if (left == 0 && !stopped) {
            sink.onDataEnd(flags);
        }
    }

    /** Takes the remaining bytes, without moving the position. */
    public void parse(ByteBuffer bytes) throws ProtocolException {
        int index = bytes.position();
        int end = bytes.limit();
        while (index < end && !stopped) {
            if (left > 0) {
                int count = Math.min(left, end - index);
                if (type == Frame.DATA) {
                    sink.onData(bytes, index, count);
                    skipData(count);
                } else {
                    collectBody(bytes, index, count);
                }
                index += count;
            } else if (splitHeader == null && end - index >= Frame.HEADER_SIZE) {
                header(bytes, index);
                index += Frame.HEADER_SIZE;
            } else {
                index += collectHeader(bytes, index, end - index);
            }
        }
    }

    private int collectHeader(ByteBuffer bytes, int index, int available) throws ProtocolException {
        ByteBuffer header = splitHeader == null ? ByteBuffer.allocate(Frame.HEADER_SIZE) : splitHeader;
        int count = Math.min(available, header.remaining());
        header.put(header.position(), bytes, index, count).position(header.position() + count);
        splitHeader = header.hasRemaining() ? header : null;
        if (splitHeader == null) {
            header(header, 0);
        }
        return count;
    }

    private void header(ByteBuffer bytes, int index) throws ProtocolException {
        long word = bytes.getLong(index);
        type = (int) (word >>> 56);
        flags = (int) (word >>> 48) & 0xff;
        int length = (int) word;
        if (length < 0 || length > Frame.MAX_DATA || (type != Frame.DATA && length > Frame.MAX_CONTROL)) {
            throw new ProtocolException("the peer announced a frame of " + Integer.toUnsignedString(length)
                    + " bytes, over the limit of " + (type == Frame.DATA ? Frame.MAX_DATA : Frame.MAX_CONTROL));
        }
        left = length;
        if (type >= Frame.FIRST_OPTIONAL) {
            return;
        }
        if (type < Frame.HELLO || type > Frame.BYE) {
            throw new ProtocolException("the peer sent a frame of unknown type " + type);
        }
        sink.onHeader(type, flags, length, bytes.getLong(index + 8), bytes.getLong(index + 16));
        if (length == 0 && !stopped) {
            if (type == Frame.DATA) {
                sink.onDataEnd(flags);
            } else {
                sink.onFrame(type, flags, EMPTY);
            }
        }
    }

    private void collectBody(ByteBuffer bytes, int index, int count) throws ProtocolException {
        left -= count;
        if (type >= Frame.FIRST_OPTIONAL) {
            return;
        }
        ByteArrayOutputStream collected = body == null ? new ByteArrayOutputStream(count) : body;
        byte[] part = new byte[count];
        bytes.get(index, part);
        collected.writeBytes(part);
        body = left > 0 ? collected : null;
        if (left == 0) {
            sink.onFrame(type, flags, collected.toByteArray());
        }
    }
}
