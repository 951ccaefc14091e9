package dev.weft.core.session;

import dev.weft.Message;
import dev.weft.WeftException;
import dev.weft.core.buffer.BufferPool;
import dev.weft.core.buffer.Chunk;
import dev.weft.core.wire.Frame;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The numbered bytes that a session has accepted and its peer has not acknowledged. It is both the queue for the link
 * and the copy for replay. An append throws {@link WeftException} if memory runs out, and the session must then fail.
 */
final class SendBuffer {
    /** Up to this size, copying costs less than a chunk of its own. */
    private static final int COPY_LIMIT = 16 << 10;

    private final BufferPool pool;
    private @Nullable Chunk head;
    private @Nullable Chunk tail;
    private @Nullable Chunk cursor;
    private @Nullable PendingSend firstAwaited;
    private @Nullable PendingSend lastAwaited;
    private long acknowledged;
    private long end;
    private long awaitedEnd;
    private long lastBurst;

    SendBuffer(BufferPool pool) {
        this.pool = pool;
    }

    long acknowledged() {
        return acknowledged;
    }

    long end() {
        return end;
    }

    long buffered() {
        return end - acknowledged;
    }

    /** Returns whether a future waits for a message that may end within the given part of the stream. */
    boolean isAwaited(long from, long to) {
        return awaitedEnd > from && firstAwaited != null && firstAwaited.end <= to;
    }

    boolean holdsBorrowed() {
        for (Chunk chunk = head; chunk != null; chunk = chunk.next) {
            if (chunk.isBorrowed() && chunk.data.isDirect()) {
                return true;
            }
        }
        return false;
    }

    void append(ByteBuffer message) {
        int length = message.remaining();
        Chunk last = tail;
        if (last != null && last.room() - Integer.BYTES >= length) {
            int at = last.end;
            advance(last, Integer.BYTES + length);
            last.data.putInt(at, length).put(at + Integer.BYTES, message, message.position(), length);
        } else {
            appendInPieces(message, length);
        }
    }

    private void appendInPieces(ByteBuffer message, int length) {
        Chunk chunk = begin(length, length);
        for (int done = 0; done < length; ) {
            chunk = chunk.room() > 0 ? chunk : grow(length - done);
            int count = Math.min(chunk.room(), length - done);
            chunk.data.put(chunk.end, message, message.position() + done, count);
            done += advance(chunk, count);
        }
    }

    void append(byte[] message, int offset, int length) {
        Chunk chunk = begin(length, length);
        for (int done = 0; done < length; ) {
            chunk = chunk.room() > 0 ? chunk : grow(length - done);
            int count = Math.min(chunk.room(), length - done);
            chunk.data.put(chunk.end, message, offset + done, count);
            done += advance(chunk, count);
        }
    }

    void append(Message message, int length) {
        Chunk chunk = begin(length, length);
        for (int done = 0; done < length; ) {
            chunk = chunk.room() > 0 ? chunk : grow(length - done);
            int count = Math.min(chunk.room(), length - done);
            message.copyTo(done, chunk.view(chunk.end, chunk.end + count), count);
            done += advance(chunk, count);
        }
    }

    /** Takes over a send's payload. Its future is kept even if this throws. */
    void append(PendingSend send) {
        Object payload = send.payload;
        send.payload = null;
        await(send, end + Integer.BYTES + send.size);
        if (payload instanceof byte[] bytes && send.size <= COPY_LIMIT) {
            append(bytes, 0, send.size);
            return;
        }
        ByteBuffer bytes =
                payload instanceof byte[] array ? ByteBuffer.wrap(array) : (ByteBuffer) Objects.requireNonNull(payload);
        if (send.size <= COPY_LIMIT) {
            append(bytes);
        } else {
            begin(send.size, 0);
            link(pool.borrow(bytes));
            end += send.size;
        }
    }

    /** Completes {@code send} once the stream is acknowledged up to {@code messageEnd}. */
    void await(PendingSend send, long messageEnd) {
        send.end = messageEnd;
        awaitedEnd = messageEnd;
        if (lastAwaited == null) {
            firstAwaited = send;
        } else {
            lastAwaited.next = send;
        }
        lastAwaited = send;
    }

    /** Returns the chunk that holds the unacknowledged byte at {@code offset}. */
    Chunk chunkAt(long offset) {
        Chunk chunk = Objects.requireNonNull(cursor != null && cursor.offset <= offset ? cursor : head);
        while (offset >= chunk.offset + chunk.length()) {
            chunk = Objects.requireNonNull(chunk.next);
        }
        cursor = chunk;
        return chunk;
    }

    /** Frees what lies before {@code offset}. It runs no application code; {@link #completeAcknowledged} does. */
    void acknowledge(long offset) {
        if (offset == end) {
            lastBurst = end - acknowledged;
        }
        acknowledged = offset;
        if (offset == end
                && head != null
                && head == tail
                && head.isSmallest()
                && lastBurst < head.data.capacity() / 2) {
            // An exchange of small messages keeps its chunk; the next tick frees it if the exchange has paused.
            head.end = head.start;
            head.offset = end;
        } else {
            freeAcknowledged();
        }
    }

    /** Returns the chunks that hold no unacknowledged byte to the pool. */
    void freeAcknowledged() {
        while (head != null && head.offset + head.length() <= acknowledged) {
            Chunk done = head;
            head = done.next;
            if (done == cursor) {
                cursor = null;
            }
            pool.give(done);
        }
        if (head == null) {
            tail = null;
        }
    }

    void completeAcknowledged() {
        while (firstAwaited != null && firstAwaited.end <= acknowledged) {
            PendingSend done = firstAwaited;
            firstAwaited = done.next;
            done.next = null;
            if (firstAwaited == null) {
                lastAwaited = null;
            }
            done.complete(null);
        }
    }

    /** Frees everything, and fails the futures of what was not acknowledged. */
    void discard(WeftException failure) {
        completeAcknowledged();
        PendingSend failed = firstAwaited;
        firstAwaited = null;
        lastAwaited = null;
        acknowledged = end;
        freeAcknowledged();
        PendingSend.failAll(failed, failure);
    }

    private Chunk begin(int length, int copied) {
        Chunk chunk = tail != null && tail.room() >= Integer.BYTES ? tail : grow(copied);
        chunk.data.putInt(chunk.end, length);
        advance(chunk, Integer.BYTES);
        return chunk;
    }

    private int advance(Chunk chunk, int count) {
        chunk.end += count;
        end += count;
        return count;
    }

    private Chunk grow(int needed) {
        // A stream gets large chunks and so large writes; a lone header before a borrowed message gets a small one.
        Chunk chunk =
                pool.take(needed == 0 || pool.isTight() ? needed : Math.max(needed, Math.max(buffered(), lastBurst)));
        // Room for the frame header that is written in place before the data.
        chunk.start = Frame.HEADER_SIZE;
        chunk.end = Frame.HEADER_SIZE;
        link(chunk);
        return chunk;
    }

    private void link(Chunk chunk) {
        chunk.offset = end;
        if (tail == null) {
            head = chunk;
        } else {
            tail.next = chunk;
        }
        tail = chunk;
    }
}
