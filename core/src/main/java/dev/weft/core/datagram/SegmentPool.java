package dev.weft.core.datagram;

import org.jspecify.annotations.Nullable;

/** The segments that the links of one endpoint share. They are on the heap, so a burst's surplus is simply dropped. */
final class SegmentPool {
    private static final int MAX_SPARE_BYTES = 8 << 20;
    private static final int MAX_EARLY_BYTES = 16 << 20;

    private final int capacity;
    private @Nullable Segment spare;
    private int spareBytes;
    private int earlyBytes;

    SegmentPool(int capacity) {
        this.capacity = capacity;
    }

    int capacity() {
        return capacity;
    }

    Segment take(int sequence) {
        Segment segment = spare;
        if (segment == null) {
            segment = new Segment(capacity);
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
        if (spareBytes < MAX_SPARE_BYTES) {
            segment.next = spare;
            spare = segment;
            spareBytes += capacity;
        }
    }

    /** Returns room for a packet that came before its turn, or null if peers have used up their share. */
    @Nullable
    Segment takeForEarly(int sequence) {
        if (earlyBytes >= MAX_EARLY_BYTES) {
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
