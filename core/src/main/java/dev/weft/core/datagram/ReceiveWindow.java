package dev.weft.core.datagram;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Puts packets in order. Only those that come before their turn are copied, into a sorted list. */
final class ReceiveWindow {
    static final int MAX_SPAN = 1024;
    private static final int SPAN_BYTES = 2 << 20;

    private final SegmentPool pool;
    private final int payloadSize;
    private int expected;
    private @Nullable Segment first;
    private @Nullable Segment last;

    ReceiveWindow(SegmentPool pool, int payloadSize, int firstSequence) {
        this.pool = pool;
        this.payloadSize = payloadSize;
        this.expected = firstSequence;
    }

    /** Returns how far a sender may run ahead of the oldest missing packet. Both ends compute the same. */
    static int span(int payloadSize) {
        return Math.min(MAX_SPAN, SPAN_BYTES / payloadSize);
    }

    int expected() {
        return expected;
    }

    boolean hasGaps() {
        return first != null;
    }

    /** Returns true if it is this packet's turn. Otherwise keeps it, unless it is a duplicate or out of bounds. */
    boolean admit(int sequence, ByteBuffer payload) {
        int ahead = sequence - expected;
        if (ahead == 0) {
            expected++;
            return true;
        }
        if (ahead > 0 && ahead < span(payloadSize) && payload.remaining() <= payloadSize) {
            keep(sequence, payload);
        }
        return false;
    }

    private void keep(int sequence, ByteBuffer payload) {
        Segment before = last != null && sequence - last.sequence > 0 ? last : null;
        Segment after = before == null ? first : null;
        while (after != null && sequence - after.sequence > 0) {
            before = after;
            after = after.next;
        }
        Segment segment = after != null && after.sequence == sequence ? null : pool.takeForEarly(sequence);
        if (segment == null) {
            return;
        }
        segment.length = payload.remaining();
        payload.get(segment.bytes, 0, segment.length);
        segment.next = after;
        if (before == null) {
            first = segment;
        } else {
            before.next = segment;
        }
        if (after == null) {
            last = segment;
        }
    }

    /** Removes the kept packet whose turn it is, if any. The caller gives it back to the pool. */
    @Nullable
    Segment takeNext() {
        Segment segment = first;
        if (segment == null || segment.sequence != expected) {
            return null;
        }
        expected++;
        first = segment.next;
        if (first == null) {
            last = null;
        }
        return segment;
    }

    /** Sets one bit for each kept packet, counted from the one after {@link #expected}, and returns the bytes used. */
    int describeGaps(byte[] bitmap) {
        if (last == null) {
            return 0;
        }
        int size = (last.sequence - expected + 7) >> 3;
        Arrays.fill(bitmap, 0, size, (byte) 0);
        for (Segment segment = first; segment != null; segment = segment.next) {
            int bit = segment.sequence - expected - 1;
            bitmap[bit >> 3] |= (byte) (1 << (bit & 7));
        }
        return size;
    }

    void release() {
        while (first != null) {
            Segment segment = first;
            first = segment.next;
            pool.giveEarly(segment);
        }
        last = null;
    }
}
