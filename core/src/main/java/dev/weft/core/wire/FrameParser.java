package dev.weft.core.wire;

import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts a link's bytes into frames. Message bytes are passed on in place; other bodies are collected as they come. */
public final class FrameParser {
    private static final byte[] EMPTY = {};

    /** Takes the frames. A {@link ProtocolException} ends the link. */
    public interface Sink {
        /** Takes every header, before its body. */
        default void onHeader(FrameHeader header) throws ProtocolException {
            if (header.type >= Frame.DATA) {
                throw unexpected(header.type);
            }
        }

        /** Takes part of the body of a {@code DATA} or {@code PIECE} frame, which is lent for this call. */
        default void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {}

        /** Says that such a frame is complete. */
        default void onDataEnd(int flags) {}

        /** Takes a whole frame of any other type. */
        void onFrame(int type, int flags, byte[] body) throws ProtocolException;
    }

    private final FrameHeader header = new FrameHeader();
    private Sink sink;
    private @Nullable ByteBuffer splitHeader;
    private @Nullable ByteArrayOutputStream body;
    private boolean isData;
    private int left;
    private boolean stopped;

    public FrameParser(Sink sink) {
        this.sink = sink;
    }

    /** Returns the error for a frame that may not come at this point. */
    public static ProtocolException unexpected(int type) {
        return new ProtocolException("the peer sent a frame of type " + type + " out of turn");
    }

    /** Returns the fields of the current frame, which are good until the next one starts. */
    public FrameHeader header() {
        return header;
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

    /** Returns how many of the next bytes are for {@link Sink#onData}. */
    public int dataLeft() {
        return isData && !stopped ? left : 0;
    }

    /** Accounts for such bytes that have reached the sink by another way. */
    public void skipData(int count) {
        left -= count;
        if (left == 0 && !stopped) {
            sink.onDataEnd(header.flags);
        }
    }

    /** Takes the remaining bytes, without moving the position. */
    public void parse(ByteBuffer bytes) throws ProtocolException {
        int index = bytes.position();
        int end = bytes.limit();
        while (index < end && !stopped) {
            if (left > 0) {
                int count = Math.min(left, end - index);
                if (isData) {
                    sink.onData(bytes, index, count);
                    skipData(count);
                } else {
                    collectBody(bytes, index, count);
                }
                index += count;
            } else if (splitHeader == null && end - index >= headerSize(bytes, index)) {
                header(bytes, index);
                index += Frame.headerSize(header.type);
            } else {
                index += collectHeader(bytes, index, end - index);
            }
        }
    }

    private static int headerSize(ByteBuffer bytes, int index) {
        return Frame.headerSize(bytes.get(index));
    }

    private int collectHeader(ByteBuffer bytes, int index, int available) throws ProtocolException {
        ByteBuffer part = splitHeader == null ? ByteBuffer.allocate(headerSize(bytes, index)) : splitHeader;
        int count = Math.min(available, part.remaining());
        part.put(part.position(), bytes, index, count).position(part.position() + count);
        splitHeader = part.hasRemaining() ? part : null;
        if (splitHeader == null) {
            header(part, 0);
        }
        return count;
    }

    private void header(ByteBuffer bytes, int index) throws ProtocolException {
        header.read(bytes, index);
        int type = header.type;
        isData = type == Frame.DATA || type == Frame.PIECE;
        int longest = isData ? Frame.MAX_DATA : Frame.MAX_CONTROL;
        if (header.length < 0 || header.length > longest) {
            throw new ProtocolException("the peer announced a frame of " + Integer.toUnsignedString(header.length)
                    + " bytes, over the limit of " + longest);
        }
        left = header.length;
        if (type >= Frame.FIRST_OPTIONAL) {
            return;
        }
        if (type < Frame.HELLO || type > Frame.LAST) {
            throw new ProtocolException("the peer sent a frame of unknown type " + type);
        }
        sink.onHeader(header);
        if (left == 0 && !stopped) {
            if (isData) {
                sink.onDataEnd(header.flags);
            } else {
                sink.onFrame(type, header.flags, EMPTY);
            }
        }
    }

    private void collectBody(ByteBuffer bytes, int index, int count) throws ProtocolException {
        left -= count;
        if (header.type >= Frame.FIRST_OPTIONAL) {
            return;
        }
        ByteArrayOutputStream collected = body == null ? new ByteArrayOutputStream(count) : body;
        byte[] part = new byte[count];
        bytes.get(index, part);
        collected.writeBytes(part);
        body = left > 0 ? collected : null;
        if (left == 0) {
            sink.onFrame(header.type, header.flags, collected.toByteArray());
        }
    }
}
