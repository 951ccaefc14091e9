package dev.weft.shm;

import dev.weft.linux.Errno;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fills one {@link Ring}. The line at {@code offset} is always its own, and starts with a zero header. */
final class RingWriter {
    private static final Logger LOG = LoggerFactory.getLogger(RingWriter.class);

    private final Segment segment;
    private final ByteBuffer memory;
    private final int side;
    private final int base;
    private final int progressIndex;
    private int maxSize;
    private int size = Ring.INITIAL_SIZE;
    private int offset;
    private int sequence;
    private int readerOffset;
    private boolean wasFull;

    RingWriter(Segment segment, int side, int maxSize) {
        this.segment = segment;
        this.memory = segment.memory;
        this.side = side;
        this.base = segment.ringIndex(side);
        this.progressIndex = Segment.progressIndex(side);
        this.maxSize = Math.min(maxSize, segment.maxRingSize);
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

    /** Returns whether the reader has said anything since the ring was found full. */
    boolean readerMoved() {
        return (long) Ring.LONGS.getAcquire(memory, progressIndex) != readerOffset;
    }

    /** Returns the largest payload that fits at {@code offset} and leaves a line for the next header. */
    private int room() {
        return (readerOffset > offset ? readerOffset : size) - offset - Ring.LINE - Ring.HEADER;
    }

    private boolean makeRoom(int wanted) throws IOException {
        long reported = (long) Ring.LONGS.getAcquire(memory, progressIndex);
        if (reported < 0 || reported >= size || reported % Ring.LINE != 0) {
            throw Ring.corrupt("it claims to have read up to " + reported + " of " + size + " bytes");
        }
        readerOffset = (int) reported;
        boolean atEnd = room() <= 0 && readerOffset <= offset;
        if (atEnd && !((wasFull || wanted > size / 4) && grow()) && readerOffset > 0) {
            publish(Ring.WRAP, 0);
        }
        boolean hasRoom = room() > 0;
        wasFull |= !hasRoom;
        return hasRoom;
    }

    private boolean grow() {
        if (size == maxSize) {
            return false;
        }
        try {
            segment.reserve(side, 2 * size);
        } catch (Errno e) {
            LOG.debug("A ring stays at {} bytes: {}", size, e.getMessage());
            maxSize = size;
            return false;
        }
        size *= 2;
        wasFull = false;
        publish(Ring.GROW, offset + Ring.LINE);
        return true;
    }

    private void publish(int lengthOrOrder, int nextOffset) {
        Ring.LONGS.set(memory, base + nextOffset, 0L);
        Ring.LONGS.setRelease(memory, base + offset, Ring.header(sequence++, lengthOrOrder));
        offset = nextOffset;
    }
}
