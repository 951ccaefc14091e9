package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.Chunk;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.OperationRecords;
import dev.weft.core.wire.Records;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The part of a session's ordered stream that its peer has not acknowledged, and the futures that wait for it. It is both
 * the queue for the lane and the copy for replay. An append that throws has added nothing.
 */
final class SendBuffer {
    final AwaitedSends awaited;

    private final BufferPool pool;
    private @Nullable Chunk head;
    private @Nullable Chunk tail;
    private @Nullable Chunk cursor;
    private long acknowledged;
    private long end;
    private long lastBurst;
    private long footprint;
    private long chunkLimit;
    private long chunkChanges;

    SendBuffer(BufferPool pool, Runnable wake) {
        this.awaited = new AwaitedSends(wake);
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

    long footprint() {
        return footprint + awaited.footprint();
    }

    /** Keeps new chunks to this size, unless a message needs more. */
    void limitChunks(long bytes) {
        chunkLimit = bytes;
    }

    void appendMessage(Object source, int from, int length) {
        Chunk chunk = roomFor(Records.LENGTH_SIZE + length, length);
        int at = chunk.end;
        Sources.copy(source, from, chunk, at + Records.LENGTH_SIZE, length);
        chunk.data.putInt(at, length);
        advance(chunk, Records.LENGTH_SIZE + length);
    }

    void appendOperation(OperationRecord record) {
        int length = record.length();
        Chunk chunk = reserve(length);
        record.write(chunk, chunk.end + Records.LENGTH_SIZE);
        commit(OperationRecords.MARK | length);
    }

    /** Returns a chunk with room for a record at its end, which stays there while the {@link #version} is the same. */
    Chunk reserve(int length) {
        return roomFor(Records.LENGTH_SIZE + length, length);
    }

    /** Appends the record that has been written there, with these four bytes before it. */
    void commit(int word) {
        Chunk chunk = Objects.requireNonNull(tail);
        chunk.data.putInt(chunk.end, word);
        advance(chunk, Records.LENGTH_SIZE + Records.lengthOf(word));
    }

    long version() {
        return end + acknowledged + chunkChanges;
    }

    void appendDescriptor(long descriptor) {
        Chunk chunk = roomFor(Records.DESCRIPTOR_SIZE, 0);
        chunk.data.putLong(chunk.end, descriptor);
        advance(chunk, Records.DESCRIPTOR_SIZE);
    }

    /** Returns the chunk that holds the unacknowledged byte at {@code offset}. */
    Chunk chunkAt(long offset) {
        Chunk chunk = Objects.requireNonNull(cursor != null && cursor.offset <= offset ? cursor : head);
        while (offset >= chunk.offset + chunk.length()) {
            chunk = Objects.requireNonNull(chunk.next);
        }
        if (cursor != chunk) { // Saves the collector's write barrier.
            cursor = chunk;
        }
        return chunk;
    }

    /** Frees what lies before {@code offset}. It runs no application code; {@link AwaitedSends#complete} does. */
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
            footprint -= done.footprint();
            chunkChanges++;
            pool.give(done);
        }
        if (head == null) {
            tail = null;
        }
    }

    /** Frees everything, and fails the futures of what was not acknowledged. */
    void discard(WeftException failure) {
        awaited.complete(acknowledged);
        awaited.failAll(failure);
        acknowledged = end;
        freeAcknowledged();
    }

    private void advance(Chunk chunk, int count) {
        chunk.end += count;
        end += count;
    }

    private Chunk roomFor(int recordSize, int payloadSize) {
        Chunk last = tail;
        return last != null && last.room() >= recordSize ? last : grow(payloadSize);
    }

    private Chunk grow(int payloadSize) {
        // A stream gets large chunks, and so large writes.
        Chunk chunk = pool.take(Math.max(payloadSize, Math.min(chunkLimit, Math.max(buffered(), lastBurst))));
        // Room for the frame header that is written in place before the data.
        chunk.start = Frame.HEADER_SIZE;
        chunk.end = Frame.HEADER_SIZE;
        chunk.offset = end;
        if (tail == null) {
            head = chunk;
        } else {
            tail.next = chunk;
        }
        tail = chunk;
        chunkChanges++;
        footprint += chunk.footprint();
        return chunk;
    }
}
