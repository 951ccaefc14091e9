package dev.weft.core.datagram;

import dev.weft.core.memory.MemoryBudget;
import org.jspecify.annotations.Nullable;

/** The segments that the links of one endpoint share. They are on the heap, so a burst's surplus is simply dropped. */
final class SegmentPool {
    private static final int MAX_SPARE_BYTES = 8 << 20;
    private static final int MAX_EARLY_BYTES = 16 << 20;

    private final MemoryBudget memory;
    private final int capacity;
    private @Nullable Segment spare;
    private int spareBytes;
    private int earlyBytes;
    private boolean isClosed;

    SegmentPool(int capacity, MemoryBudget memory) {
        this.memory = memory;
        this.capacity = capacity;
    }

    int capacity() {
        return capacity;
    }

    /** Returns whether a link may take more segments than the few that keep it going. */
    boolean hasRoom() {
        return spare != null || memory.hasRoomForLinks();
    }

    Segment take(int sequence) {
        Segment segment = spare;
        if (segment == null) {
            segment = new Segment(capacity);
            memory.chargeLink(capacity);
        } else {
            spare = segment.next;
            spareBytes -= capacity;
        }
        segment.next = null;
        segment.length = 0;
        segment.sequence = sequence;
        segment.state = Segment.State.UNSENT;
        segment.isRepeat = false;
        segment.wasDeclaredLost = false;
        return segment;
    }

    void give(Segment segment) {
        if (spareBytes < MAX_SPARE_BYTES && !isClosed && (spare == null || memory.hasRoomForLinks())) {
            segment.next = spare;
            spare = segment;
            spareBytes += capacity;
        } else {
            memory.chargeLink(-capacity);
        }
    }

    /** Drops the spare segments, and from now on those that come back. */
    void close() {
        isClosed = true;
        memory.chargeLink(-spareBytes);
        spare = null;
        spareBytes = 0;
    }

    /** Returns room for a packet that came before its turn, or null if peers have used up their share. */
    @Nullable
    Segment takeForEarly(int sequence) {
        if (earlyBytes >= MAX_EARLY_BYTES || !hasRoom()) {
            return null;
        }
        earlyBytes += capacity;
        return take(sequence);
    }

    void giveEarly(Segment segment) {
        earlyBytes -= capacity;
        give(segment);
    }
}
