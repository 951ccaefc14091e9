package dev.weft.core.datagram;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The packets that a link has yet to get across, oldest first. A packet counts as lost once the peer has seen one that
 * was sent later, which finds lost repeats as quickly as lost originals.
 */
final class SendWindow {
    /** The segments that a link may hold however short the node's memory is. */
    private static final int ALWAYS_ALLOWED = 4;

    private final SegmentPool pool;
    private final RoundTrip roundTrip;
    private final CongestionWindow congestion;
    private final int payloadSize;
    private final int span;

    private @Nullable Segment oldest;
    private @Nullable Segment firstUnsent;
    private @Nullable Segment newest;
    private int acknowledged;
    private int sent;
    private int queued;
    private int inFlight;
    private int lost;
    private long newestStamp;
    private long reorderingTicks;

    SendWindow(SegmentPool pool, RoundTrip roundTrip, int payloadSize, int firstSequence) {
        this.pool = pool;
        this.roundTrip = roundTrip;
        this.payloadSize = payloadSize;
        // A segment takes the pool's capacity in memory, however little the peer lets it carry.
        this.span = ReceiveWindow.span(Math.max(payloadSize, pool.capacity()));
        this.congestion = new CongestionWindow(payloadSize, span);
        this.acknowledged = firstSequence;
        this.sent = firstSequence;
        this.queued = firstSequence;
    }

    /** Copies as much of {@code bytes} as there is room for. */
    void append(ByteBuffer bytes) {
        while (bytes.hasRemaining()) {
            Segment last = newest;
            if (last == null || firstUnsent == null || last.length == payloadSize) {
                if (!hasRoom()) {
                    return;
                }
                last = extend();
            }
            int count = Math.min(bytes.remaining(), payloadSize - last.length);
            bytes.get(last.bytes, last.length, count);
            last.length += count;
        }
    }

    private Segment extend() {
        Segment segment = pool.take(queued++);
        if (newest == null) {
            oldest = segment;
        } else {
            newest.next = segment;
        }
        newest = segment;
        if (firstUnsent == null) {
            firstUnsent = segment;
        }
        return segment;
    }

    boolean hasRoom() {
        return queued - acknowledged < span
                && queued - sent < congestion.floor()
                && (queued - acknowledged < ALWAYS_ALLOWED || pool.hasRoom());
    }

    boolean isEmpty() {
        return oldest == null;
    }

    boolean hasBacklog() {
        return firstUnsent != null || lost > 0;
    }

    /** Returns the oldest packet that was sent and is not acknowledged, if any. */
    @Nullable
    Segment oldestOutstanding() {
        return sent == acknowledged ? null : oldest;
    }

    /** Returns the packet to send next, if the congestion window allows one. */
    @Nullable
    Segment due(boolean evenIfPartial) {
        if (inFlight >= congestion.size()) {
            return null;
        }
        if (lost > 0) {
            Segment segment = oldest;
            while (segment != null && segment.state != Segment.State.LOST) {
                segment = segment.next;
            }
            return segment;
        }
        return firstUnsent != null && (evenIfPartial || firstUnsent.length == payloadSize) ? firstUnsent : null;
    }

    /** Returns whether sending {@code segment} leaves this side waiting, or about to wait, for the peer's answer. */
    boolean wantsPromptAck(Segment segment) {
        return segment.state != Segment.State.UNSENT
                || inFlight + 1 >= congestion.size()
                || sent + 1 - acknowledged >= span
                || (sent + 1 == queued && !hasRoom());
    }

    void onSent(Segment segment, long stamp) {
        if (segment.state == Segment.State.UNSENT) {
            firstUnsent = segment.next;
            sent++;
        } else {
            leaveState(segment);
            segment.isRepeat = true;
        }
        inFlight++;
        segment.state = Segment.State.IN_FLIGHT;
        segment.stamp = stamp;
        newestStamp = stamp;
    }

    /** Returns whether {@code ack} is neither out of date nor for packets that were never sent. */
    boolean isCurrent(int ack) {
        return Integer.compareUnsigned(ack - acknowledged, sent - acknowledged) <= 0;
    }

    /** Drops the packets before a {@linkplain #isCurrent current} {@code ack}, and returns whether there were any. */
    boolean acknowledge(int ack, long echo) {
        int count = ack - acknowledged;
        boolean wasLimited = 2 * inFlight >= congestion.size();
        for (; acknowledged != ack; acknowledged++) {
            Segment segment = Objects.requireNonNull(oldest);
            oldest = segment.next;
            onArrived(segment, echo);
            pool.give(segment);
        }
        if (oldest == null) {
            newest = null;
        }
        if (wasLimited) {
            congestion.grow(count);
        }
        return count > 0;
    }

    /**
     * Takes the peer's full account: the {@code size} bytes at the position of {@code bitmap} show what it holds past
     * the acknowledged packets. Returns whether that reveals a loss.
     */
    boolean findLosses(ByteBuffer bitmap, int size, long echo) {
        int lostNow = 0;
        for (Segment segment = oldestOutstanding();
                segment != null && segment.state != Segment.State.UNSENT;
                segment = segment.next) {
            int bit = segment.sequence - acknowledged - 1;
            boolean isListed = bit >= 0 && bit < size * Byte.SIZE;
            if (isListed && (bitmap.get(bitmap.position() + (bit >> 3)) >> (bit & 7) & 1) != 0) {
                onArrived(segment, echo);
            } else if (segment.state == Segment.State.IN_FLIGHT && echo - segment.stamp > reorderingTicks) {
                inFlight--;
                lost++;
                lostNow++;
                segment.state = Segment.State.LOST;
                segment.wasDeclaredLost = true;
                congestion.onLoss(segment.stamp, newestStamp);
            } else if (bit >= size * Byte.SIZE && !segment.isRepeat && segment.stamp >= echo) {
                break;
            }
        }
        if (lostNow > 0) {
            reorderingTicks -= reorderingTicks / 16;
        }
        return lostNow > 0;
    }

    private void onArrived(Segment segment, long echo) {
        boolean wasOnlyLate = segment.state == Segment.State.LOST
                || (segment.state == Segment.State.IN_FLIGHT && segment.wasDeclaredLost && echo < segment.stamp);
        if (wasOnlyLate) {
            reorderingTicks = Math.min(roundTrip.ticks(), reorderingTicks + roundTrip.ticks() / 8 + 1);
        }
        leaveState(segment);
        segment.state = Segment.State.ARRIVED;
    }

    private void leaveState(Segment segment) {
        if (segment.state == Segment.State.IN_FLIGHT) {
            inFlight--;
        } else if (segment.state == Segment.State.LOST) {
            lost--;
        }
    }

    void onLongSilence() {
        congestion.restart();
    }

    void release() {
        while (oldest != null) {
            Segment segment = oldest;
            oldest = segment.next;
            pool.give(segment);
        }
        firstUnsent = null;
        newest = null;
        lost = 0;
        acknowledged = sent;
    }
}
