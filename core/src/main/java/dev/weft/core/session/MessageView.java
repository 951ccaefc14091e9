package dev.weft.core.session;

import dev.weft.Message;
import dev.weft.Payload;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.memory.Chunk;
import dev.weft.core.memory.MessageBuffer;
import dev.weft.core.memory.Retained;
import dev.weft.core.memory.Retention;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The view of a message that lies in a link's buffer or across some chunks. */
final class MessageView implements Message {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final EventLoop loop;
    private final Retention retention;
    private int size = -1;
    private @Nullable MessageBuffer whole;
    /** Keeps the bytes of a retained message until the callback is over. */
    private @Nullable Payload held;

    private @Nullable Chunk first;
    private @Nullable Chunk current;

    // The offsets from windowStart to windowEnd lie in buffer, at their value plus shift.
    private ByteBuffer buffer = NOTHING;
    private int windowStart;
    private int windowEnd;
    private int shift;

    MessageView(EventLoop loop, Retention retention) {
        this.loop = loop;
        this.retention = retention;
    }

    /** Sets the buffer for the following calls of {@link #lend(int, int)}. */
    @SuppressWarnings("ReferenceEquality") // The test saves the collector's write barrier.
    void over(ByteBuffer bytes) {
        if (buffer != bytes) {
            buffer = bytes;
        }
        windowStart = 0;
    }

    void lend(int index, int length) {
        shift = index;
        windowEnd = length;
        size = length;
    }

    /** Lends a complete large message. */
    void lend(MessageBuffer message, int length) {
        Chunk chunk = message.linked();
        whole = message;
        first = chunk;
        size = length;
        enter(chunk, 0);
    }

    /** Takes the first bytes off a message that lies in one buffer. */
    void skip(int count) {
        lend(shift + count, size - count);
    }

    /** Copies from a message that lies in one buffer into the application's memory, which may have gone bad. */
    void writeTo(int offset, ByteBuffer target, int at, int length) {
        ApplicationBuffers.write(buffer, shift + offset, target, at, length);
    }

    void revoke() {
        size = -1;
        if (held != null) {
            held.close();
            held = null;
        }
    }

    /** Lets go of chunks that are going back to the pool. */
    void forgetChunks() {
        whole = null;
        first = null;
        current = null;
        buffer = NOTHING;
    }

    @Override
    public int size() {
        if (!loop.isCurrentThread() || size < 0) {
            throw new IllegalStateException(
                    "a message can be read only inside its callback, on that thread; copy or retain what you keep");
        }
        return size;
    }

    @Override
    public byte getByte(int offset) {
        Objects.checkIndex(offset, size());
        seek(offset);
        return buffer.get(shift + offset);
    }

    @Override
    public int getInt(int offset) {
        return isInWindow(offset, Integer.BYTES)
                ? buffer.getInt(shift + offset)
                : (int) byteByByte(offset, Integer.BYTES);
    }

    @Override
    public long getLong(int offset) {
        return isInWindow(offset, Long.BYTES) ? buffer.getLong(shift + offset) : byteByByte(offset, Long.BYTES);
    }

    @Override
    public void copyTo(int offset, byte[] target, int targetOffset, int length) {
        Objects.checkFromIndexSize(offset, length, size());
        Objects.checkFromIndexSize(targetOffset, length, target.length);
        for (int done = 0; done < length; ) {
            int count = Math.min(seek(offset + done), length - done);
            buffer.get(shift + offset + done, target, targetOffset + done, count);
            done += count;
        }
    }

    @Override
    public void copyTo(int offset, ByteBuffer target, int length) {
        Objects.checkFromIndexSize(offset, length, size());
        if (length > target.remaining()) {
            throw new BufferOverflowException();
        }
        int start = target.position();
        for (int done = 0; done < length; ) {
            int count = Math.min(seek(offset + done), length - done);
            target.put(start + done, buffer, shift + offset + done, count);
            done += count;
        }
        target.position(start + length);
    }

    @Override
    public byte[] toByteArray() {
        byte[] copy = new byte[size()];
        copyTo(0, copy, 0, copy.length);
        return copy;
    }

    @Override
    public Payload retain() {
        size();
        if (held == null) {
            held = (whole == null ? Retained.of(toByteArray(), retention) : Retained.of(whole, retention)).hold();
        }
        return held.retain();
    }

    private boolean isInWindow(int offset, int length) {
        Objects.checkFromIndexSize(offset, length, size());
        return offset >= windowStart && offset + length <= windowEnd;
    }

    private long byteByByte(int offset, int length) {
        long value = 0;
        for (int i = 0; i < length; i++) {
            value = value << Byte.SIZE | Byte.toUnsignedLong(getByte(offset + i));
        }
        return value;
    }

    /** Moves the window over {@code offset}, and returns how many bytes it holds from there on. */
    private int seek(int offset) {
        if (offset < windowStart) {
            enter(Objects.requireNonNull(first), 0);
        }
        while (offset >= windowEnd) {
            enter(Objects.requireNonNull(Objects.requireNonNull(current).next), windowEnd);
        }
        return windowEnd - offset;
    }

    private void enter(Chunk chunk, int offset) {
        current = chunk;
        buffer = chunk.data;
        windowStart = offset;
        windowEnd = offset + chunk.length();
        shift = chunk.start - offset;
    }
}
