package dev.weft.core.session;

import dev.weft.core.buffer.BufferPool;
import dev.weft.core.buffer.Chunk;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Received bytes that cannot be delivered yet. Its memory grows with the bytes that have come, never with a length
 * that the peer claims. Whatever needs a chunk throws {@link WeftException} if memory runs out.
 */
final class Backlog {
    private final BufferPool pool;
    private @Nullable Chunk head;
    private @Nullable Chunk tail;
    private long size;

    Backlog(BufferPool pool) {
        this.pool = pool;
    }

    long size() {
        return size;
    }

    @Nullable
    Chunk head() {
        return head;
    }

    /** Stores a copy; {@code expected} is the most bytes, these included, that are worth making room for. */
    void add(ByteBuffer bytes, int index, int length, long expected) {
        for (int done = 0; done < length; ) {
            Chunk chunk = roomy(Math.min(Math.max(length - done, size), expected - done));
            int count = Math.min(chunk.room(), length - done);
            chunk.data.put(chunk.end, bytes, index + done, count);
            filled(count);
            done += count;
        }
    }

    /** Makes the next bytes go to the whole of {@code room}, which is not the pool's. Only while empty. */
    void startIn(ByteBuffer room) {
        Chunk chunk = Chunk.borrow(room);
        chunk.end = 0;
        head = chunk;
        tail = chunk;
    }

    /** Returns whether the first message is collected in a buffer given to {@link #startIn}. */
    boolean isBorrowing() {
        return head != null && head.isBorrowed();
    }

    /** Returns room for at most {@code limit} bytes, which {@link #filled} then counts. */
    ByteBuffer room(int limit, long expected) {
        Chunk chunk = roomy(Math.min(size, expected));
        return chunk.view(chunk.end, chunk.end + Math.min(chunk.room(), limit));
    }

    void filled(int count) {
        Objects.requireNonNull(tail).end += count;
        size += count;
    }

    /** Removes the first four bytes, and returns them. */
    int takeInt() {
        int value = 0;
        for (int i = 0; i < Integer.BYTES; i++) {
            Chunk chunk = Objects.requireNonNull(head);
            value = value << Byte.SIZE | Byte.toUnsignedInt(chunk.data.get(chunk.start));
            skip(1);
        }
        return value;
    }

    /** Removes the first bytes, and returns the chunks that this empties to the pool. */
    void skip(long count) {
        size -= count;
        long left = count;
        while (head != null && left >= head.length()) {
            Chunk done = head;
            left -= done.length();
            head = done.next;
            if (!done.isBorrowed()) {
                pool.give(done);
            }
        }
        if (head == null) {
            tail = null;
        } else {
            head.start += (int) left;
        }
    }

    private Chunk roomy(long wanted) {
        if (tail != null && tail.room() > 0) {
            return tail;
        }
        Chunk chunk = pool.take(wanted);
        if (tail == null) {
            head = chunk;
        } else {
            tail.next = chunk;
        }
        tail = chunk;
        return chunk;
    }
}
