package dev.weft.core.session;

import dev.weft.Part;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.Chunk;
import dev.weft.core.memory.MessageBuffer;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A large message or payload that is being sent. Any thread may fill it; from then on it is its worker's. */
final class OutboundTransfer {
    /** What one costs the heap. */
    static final int OVERHEAD = 320;

    final MessageBuffer bytes;
    final LinkMarks marks = new LinkMarks();
    /** What the peer has asked for, or will take unasked, and has not been sent. */
    final Ranges due = new Ranges();

    /** For a message, the place of its descriptor in the stream. */
    long id;

    /** The place in the stream after the record that announces it. */
    long recordEnd;

    /** The peer has read that record, so that pieces may overtake the stream. */
    boolean isAdmitted;

    int size;
    /** Rises whenever the peer voids what was asked for or sent before. */
    int round;

    /** More of it will be due, but only when the peer says so. */
    boolean awaitsAdmission;

    boolean isAwaited;

    @Nullable
    OutboundTransfer next;

    private int eager;

    OutboundTransfer(BufferPool pool) {
        this.bytes = new MessageBuffer(pool);
    }

    static long footprint(int size, boolean borrowed) {
        return OVERHEAD + (borrowed ? 0 : MessageBuffer.footprint(size));
    }

    long footprint() {
        return footprint(size, bytes.borrowed() != null);
    }

    /** Takes a copy of the message, or the whole of a borrowed buffer or file range. If that throws, it holds nothing. */
    void fill(Object source, int from, int length, boolean borrowed) {
        size = length;
        if (borrowed) {
            bytes.borrow(
                    source instanceof Part.FileRange range ? Chunk.borrow(range) : Chunk.borrow((ByteBuffer) source));
            return;
        }
        bytes.usePool(length);
        try {
            for (int done = 0; done < length; ) {
                Chunk chunk = bytes.chunkAt(done);
                Sources.copy(source, from + done, chunk, chunk.start, chunk.length());
                done += chunk.length();
            }
        } catch (RuntimeException | Error e) {
            bytes.release();
            throw e;
        }
    }

    /** Uses the application's memory, one part after the other. */
    void borrow(ByteBuffer[] parts, int length) {
        size = length;
        bytes.borrow(parts);
    }

    void start(long number, long end, int eagerBytes) {
        id = number;
        recordEnd = end;
        eager = eagerBytes;
        isAwaited = false;
        next = null;
        restart();
    }

    /** Starts over, because the peer will read the descriptor anew. */
    void restart() {
        round = 0;
        isAdmitted = false;
        due.reset(eager);
        awaitsAdmission = eager < size;
    }

    int eager() {
        return eager;
    }

    void admit(int newRound, long offset, int count) throws ProtocolException {
        if (newRound < round || offset < 0 || count < 0 || offset > size - count) {
            throw new ProtocolException("the peer asked for a part of a message that it cannot have");
        }
        if (newRound > round) {
            round = newRound;
            due.reset(0);
        }
        isAdmitted = true;
        awaitsAdmission = count == 0 && (newRound > 0 || eager < size);
        if (count > 0) {
            due.append((int) offset, (int) offset + count);
        }
    }
}
