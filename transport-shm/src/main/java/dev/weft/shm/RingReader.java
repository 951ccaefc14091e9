package dev.weft.shm;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Empties one {@link Ring}. */
final class RingReader {
    private final Segment segment;
    private final ByteBuffer memory;
    private final ByteBuffer lent;
    private final RingBudget.Share share;
    private final int writer;
    private final int base;
    private final int restingSize;
    private int size;
    private int offset;
    private int sequence;
    private int unreported;
    private boolean isNote;

    @SuppressWarnings("UnusedVariable") // Without it, the compiler would drop the load.
    private byte fetched;

    RingReader(Segment segment, int writer, RingBudget.Share share) {
        this.segment = segment;
        this.share = share;
        this.memory = segment.memory;
        this.lent = memory.duplicate();
        this.writer = writer;
        this.base = segment.ringIndex(writer);
        this.restingSize = segment.restingSize();
        this.size = restingSize;
    }

    boolean hasRecord() {
        // Most small records fill two lines. Polling both makes them cross side by side, not one after the other.
        fetched = memory.get(base + ((offset + Ring.LINE) & (size - 1)));
        return (long) Ring.LONGS.getAcquire(memory, base + offset) != 0;
    }

    /**
     * Steps over the record that {@link #hasRecord} has found. Returns its payload, which the writer leaves alone until
     * the next {@link #report}, or null if it has none.
     */
    @Nullable
    ByteBuffer take() throws IOException {
        long header = (long) Ring.LONGS.getAcquire(memory, base + offset);
        int length = (int) header;
        if (header != Ring.header(sequence++, length)) {
            throw Ring.corrupt("a record is out of sequence");
        }
        isNote = length == Ring.NOTE;
        if (isNote) {
            length = Ring.NOTE_SIZE;
        } else if (length <= 0) {
            obey(length);
            return null;
        }
        if (length > size - offset - Ring.LINE - Ring.HEADER) {
            throw Ring.corrupt("a record runs past the end of the ring");
        }
        int start = base + offset + Ring.HEADER;
        advance(Ring.recordSize(length));
        return lent.limit(start + length).position(start);
    }

    /** Returns whether the payload from {@link #take} is a note, and no part of the stream. */
    boolean isNote() {
        return isNote;
    }

    /**
     * Gives the writer its room back once a quarter of the ring is read, and returns whether it did. A writer waits
     * only when the ring is full, so it never waits for less.
     */
    boolean report() {
        if (unreported < size / 4) {
            return false;
        }
        unreported = 0;
        if ((long) Ring.LONGS.getOpaque(memory, Segment.demandIndex(writer)) != 0) {
            allow(share.claim());
        }
        Ring.LONGS.setRelease(memory, Segment.progressIndex(writer), (long) offset);
        return true;
    }

    /** Withdraws the allowance of a ring that was not busy since the last call. Returns whether to call again. */
    boolean sweep() {
        boolean isBusy = share.renew();
        if (!isBusy) {
            allow(restingSize);
        }
        return isBusy;
    }

    private void allow(long allowance) {
        Ring.LONGS.setOpaque(memory, Segment.allowanceIndex(writer), allowance);
    }

    private void obey(int order) throws IOException {
        if (order == Ring.WRAP) {
            unreported += size - offset;
            offset = 0;
        } else if (order == Ring.GROW && size < segment.maxRingSize) {
            // An honest writer has reserved it already; this end still must not touch a hole on its word.
            segment.reserve(writer, 2 * size);
            size *= 2;
            advance(Ring.LINE);
        } else if (order == Ring.REPORT) {
            advance(Ring.LINE);
            unreported = size;
        } else if (-order >= restingSize && -order < size && Integer.bitCount(-order) == 1) {
            // The writer cannot grow into this memory again before the next report.
            size = -order;
            segment.trim(writer, size);
            offset = 0;
            unreported = size;
        } else {
            throw Ring.corrupt("a record has the length " + order);
        }
    }

    private void advance(int bytes) {
        offset += bytes;
        unreported += bytes;
    }
}
