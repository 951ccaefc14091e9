package dev.weft.shm;

import dev.weft.linux.Errno;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fills one {@link Ring}. The line at {@code offset} is always its own, and starts with a zero header. */
final class RingWriter {
    private static final Logger LOG = LoggerFactory.getLogger(RingWriter.class);

    /** Wrapping early for a longer write would waste too much of a resting ring. */
    private static final int SMALL = 512;

    private final Segment segment;
    private final ByteBuffer memory;
    private final RingBudget.Share share;
    private final int side;
    private final int base;
    private final int progressIndex;
    private final int restingSize;
    private int ceiling;
    private int size;
    private int readerSize;
    private int offset;
    private int sequence;
    private int readerOffset;
    private boolean wasFull;
    private boolean hasDemand;

    RingWriter(Segment segment, int side, RingBudget.Share share) {
        this.segment = segment;
        this.share = share;
        this.memory = segment.memory;
        this.side = side;
        this.base = segment.ringIndex(side);
        this.progressIndex = Segment.progressIndex(side);
        this.ceiling = segment.maxRingSize;
        this.restingSize = segment.restingSize();
        this.size = restingSize;
        this.readerSize = restingSize;
    }

    /** Takes what fits, and returns whether that was everything. */
    boolean write(ByteBuffer bytes) throws IOException {
        int position = bytes.position();
        int end = bytes.limit();
        while (position < end) {
            int length = Math.min(end - position, Ring.MAX_PAYLOAD);
            if (length > room()) {
                if (!makeRoom(end - position)) {
                    break;
                }
                length = Math.min(length, room());
            }
            memory.put(base + offset + Ring.HEADER, bytes, position, length);
            publish(length, offset + Ring.recordSize(length));
            position += length;
        }
        bytes.position(position);
        return position == end;
    }

    /**
     * Wraps now if another write of {@code length} bytes would not fit, so that it is neither split nor delayed. Only after a
     * write that took everything.
     */
    void prepare(int length) throws IOException {
        if (length > room() && length <= SMALL && !wasFull && !isGrown()) {
            readProgress();
            if (length > room() && canWrap()) {
                wrap(size);
            }
        }
    }

    /** Writes the whole capacity of {@code note}, unless there is no room. */
    boolean writeNote(ByteBuffer note) throws IOException {
        if (room() <= 0 && !makeRoom(Ring.NOTE_SIZE)) {
            return false;
        }
        memory.put(base + offset + Ring.HEADER, note, 0, Ring.NOTE_SIZE);
        publish(Ring.NOTE, offset + Ring.LINE);
        return true;
    }

    /** Returns whether the reader has said anything since the ring was found full. */
    boolean readerMoved() {
        return (long) Ring.LONGS.getAcquire(memory, progressIndex) != readerOffset;
    }

    /**
     * Gives up the share of a ring that was not busy since the last call, and returns whether it has none. The ring may
     * then be {@link #shrink shrunk}.
     */
    boolean sweep() {
        if (share.renew()) {
            return false;
        }
        demand(false);
        wasFull = false;
        ceiling = segment.maxRingSize;
        return true;
    }

    boolean isGrown() {
        return size > restingSize;
    }

    /** Takes a grown ring back to its resting size, or else asks for the report that lets a later call do so. */
    void shrink() throws IOException {
        readProgress();
        if (canWrap()) {
            wrap(restingSize);
        } else if (room() > 0) {
            publish(Ring.REPORT, offset + Ring.LINE);
        }
    }

    /** Returns the largest payload that fits at {@code offset} and leaves a line for the next header. */
    private int room() {
        return (readerOffset > offset ? Math.min(readerOffset, size) : size) - offset - Ring.LINE - Ring.HEADER;
    }

    private boolean makeRoom(int wanted) throws IOException {
        readProgress();
        boolean isCramped = wasFull || wanted > size / 4;
        int limit = isCramped || isGrown() ? claim() : size;
        boolean atEnd = room() <= 0 && readerOffset <= offset;
        if (atEnd && !(isCramped && size < limit && grow()) && canWrap()) {
            wrap(Math.min(size, limit));
        }
        boolean hasRoom = room() > 0;
        wasFull |= !hasRoom;
        return hasRoom;
    }

    private void readProgress() throws IOException {
        long reported = (long) Ring.LONGS.getAcquire(memory, progressIndex);
        // A reader that has yet to learn of a shrinking may be beyond the present size.
        if (reported < 0 || reported >= readerSize || reported % Ring.LINE != 0) {
            throw Ring.corrupt("it claims to have read up to " + reported + " of " + readerSize + " bytes");
        }
        readerOffset = (int) reported;
    }

    /** Returns the size that both ends can afford. */
    private int claim() {
        demand(true);
        long allowance = (long) Ring.LONGS.getOpaque(memory, Segment.allowanceIndex(side));
        int own = Math.min(share.claim(), ceiling);
        return Integer.highestOneBit((int) Math.max(restingSize, Math.min(own, allowance)));
    }

    private void demand(boolean demands) {
        if (hasDemand != demands) {
            hasDemand = demands;
            Ring.LONGS.setOpaque(memory, Segment.demandIndex(side), demands ? 1L : 0L);
        }
    }

    private boolean grow() {
        if (!share.hasSpaceFor(2 * size)) {
            ceiling = size;
            return false;
        }
        try {
            segment.reserve(side, 2 * size);
        } catch (Errno e) {
            LOG.debug("A ring stays at {} bytes: {}", size, e.getMessage());
            ceiling = size;
            return false;
        }
        size *= 2;
        readerSize = size;
        wasFull = false;
        publish(Ring.GROW, offset + Ring.LINE);
        return true;
    }

    /** Returns whether the reader is in this lap, and has left the ring's first line. */
    private boolean canWrap() {
        return readerOffset > 0 && readerOffset <= offset;
    }

    private void wrap(int newSize) {
        publish(newSize == size ? Ring.WRAP : Ring.shrinkTo(newSize), 0);
        readerSize = size;
        size = newSize;
    }

    private void publish(int lengthOrOrder, int nextOffset) {
        Ring.LONGS.set(memory, base + nextOffset, 0L);
        Ring.LONGS.setRelease(memory, base + offset, Ring.header(sequence++, lengthOrOrder));
        offset = nextOffset;
    }
}
