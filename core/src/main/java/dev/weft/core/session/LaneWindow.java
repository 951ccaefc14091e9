package dev.weft.core.session;

import dev.weft.core.loop.LoopClock;
import java.util.concurrent.TimeUnit;

/**
 * Limits the pieces in flight on a lane to what it delivers in two round trips and a short wait. So a slow lane holds no
 * more than its share, and small records do not queue behind a full socket.
 *
 * <p>The lane's own queue would hide its round trip. Now and then it is therefore drained, and one short piece is timed.
 */
final class LaneWindow {
    private static final int SMALLEST_PIECE = 16 << 10;
    private static final int SMALLEST_WINDOW = 2 * SMALLEST_PIECE;
    /** Each piece in flight can leave a hole in the peer's {@link Ranges}, so their number is bounded. */
    private static final int PIECES_PER_WINDOW = 16;

    private static final long RATE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** A probe idles the lane for about two round trips. */
    private static final int ROUND_TRIPS_PER_PROBE = 100;

    /** 128 Mb/s, until a lane has been measured. */
    private static final double FIRST_BYTES_PER_NANO = 0.016;

    private static final long NEVER = Long.MAX_VALUE;

    private final LaneMeter meter;
    private final LoopClock clock;
    private final long[] probes = {NEVER, NEVER, NEVER, NEVER};
    private long probeCount;
    private long roundTrip;
    private long nextProbeAt;
    private long probedAt = NEVER;
    /** What had been written after the last piece. */
    private long piecesEnd;

    private double bytesPerNano;
    private boolean isRateMeasured;
    // Only the time with pieces in flight counts, or a lane that gets little work would seem slow.
    private long busySince = NEVER;
    private long busyNanos;
    private long busyBytes;
    private long seen;

    LaneWindow(LaneMeter meter, LoopClock clock) {
        this.meter = meter;
        this.clock = clock;
        this.piecesEnd = meter.written();
        this.bytesPerNano = Math.max(FIRST_BYTES_PER_NANO, meter.bytesPerSecond() / 1e9);
    }

    /** Returns how long the next piece may be, or 0; {@code waitNanos} is the time that it may spend in queues. */
    int allowance(long waitNanos) {
        boolean isDrained = meter.seen() >= piecesEnd;
        if (isProbeDue()) {
            return isDrained ? SMALLEST_PIECE : 0;
        }
        return isDrained || meter.inFlight() < size(waitNanos) ? piece(waitNanos) : 0;
    }

    /** Returns the nanoseconds until the peer would have answered one more piece. A probe counts as free. */
    double delay(long waitNanos) {
        return isProbeDue()
                ? 0
                : Math.max((double) roundTrip, meter.inFlight() / bytesPerNano) + piece(waitNanos) / bytesPerNano;
    }

    /** Returns the nanoseconds that the shortest piece takes on the idle lane. */
    double leastDelay() {
        return roundTrip + SMALLEST_PIECE / bytesPerNano;
    }

    boolean isProbeDue() {
        return clock.now() >= nextProbeAt;
    }

    /** Says that a piece is about to be written as {@link #allowance} said; {@link #onPiece} follows. */
    void beforePiece() {
        if (busySince == NEVER) {
            busySince = clock.peek();
            seen = meter.seen();
        }
        if (isProbeDue()) {
            probedAt = clock.peek();
        }
    }

    void onPiece() {
        piecesEnd = meter.written();
    }

    /** Says that the peer has reported what it has seen. */
    void onSeen() {
        if (busySince == NEVER || meter.seen() == seen) {
            return;
        }
        long now = clock.peek();
        boolean isDrained = meter.seen() >= piecesEnd;
        busyNanos += now - busySince;
        busyBytes += meter.seen() - seen;
        seen = meter.seen();
        busySince = isDrained ? NEVER : now;
        if (busyNanos >= Math.max(RATE_NANOS, roundTrip)) {
            // It falls in steps, so that one stall of either end does not shut the window.
            bytesPerNano = Math.max((double) busyBytes / busyNanos, isRateMeasured ? bytesPerNano * 3 / 4 : 0);
            isRateMeasured = true;
            busyNanos = 0;
            busyBytes = 0;
        }
        if (probedAt != NEVER && isDrained) {
            onProbe(now - probedAt, now);
        }
    }

    private void onProbe(long nanos, long now) {
        probes[(int) (probeCount++ % probes.length)] = nanos;
        roundTrip = Math.min(Math.min(probes[0], probes[1]), Math.min(probes[2], probes[3]));
        probedAt = NEVER;
        // The first may have met a stall, and a lane that seems slow gets nothing but probes to show otherwise.
        nextProbeAt = now + Math.max(PROBE_NANOS, probeCount == 1 ? 0 : ROUND_TRIPS_PER_PROBE * roundTrip);
        bytesPerNano = Math.max(bytesPerNano, Math.min(2 * bytesPerNano, SMALLEST_PIECE / (nanos + 1.0)));
    }

    private int piece(long waitNanos) {
        return (int) Math.min(Math.max(SMALLEST_PIECE, size(waitNanos) / PIECES_PER_WINDOW), Integer.MAX_VALUE);
    }

    private long size(long waitNanos) {
        return Math.max(SMALLEST_WINDOW, (long) (bytesPerNano * (2 * roundTrip + waitNanos)));
    }
}
