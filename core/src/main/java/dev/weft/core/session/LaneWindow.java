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
    private static final int SMALLEST_WINDOW = 4 * SMALLEST_PIECE;
    private static final long RATE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** A probe idles the lane for about two round trips. */
    private static final int ROUND_TRIPS_PER_PROBE = 100;

    private static final long NEVER = Long.MAX_VALUE;

    private final LaneMeter meter;
    private final LoopClock clock;
    private final long[] probes = {NEVER, NEVER, NEVER, NEVER};
    private int probeCount;
    private long roundTrip;
    private long nextProbeAt;
    private long probedAt = NEVER;
    /** What had been written after the last piece. */
    private long piecesEnd;

    private double bytesPerNano;
    private long seenAtSample;
    private long sampledAt;

    LaneWindow(LaneMeter meter, LoopClock clock) {
        this.meter = meter;
        this.clock = clock;
        this.piecesEnd = meter.written();
        this.bytesPerNano = (double) meter.bytesPerSecond() / TimeUnit.SECONDS.toNanos(1);
        this.seenAtSample = meter.seen();
        this.sampledAt = clock.now();
    }

    /** Returns how long the next piece may be, or 0; {@code waitNanos} is the time that it may spend in queues. */
    int allowance(long waitNanos) {
        boolean isDrained = meter.seen() >= piecesEnd;
        if (isProbeDue()) {
            return isDrained ? SMALLEST_PIECE : 0;
        }
        long size = size(waitNanos);
        return isDrained || meter.inFlight() < size ? (int) Math.min(size / 4, Integer.MAX_VALUE) : 0;
    }

    /** Returns how full it is, to compare lanes by. */
    double load(long waitNanos) {
        return (double) meter.inFlight() / size(waitNanos);
    }

    /** Says that a piece has been written as {@link #allowance} said. */
    void onPiece() {
        piecesEnd = meter.written();
        if (isProbeDue()) {
            probedAt = clock.peek();
        }
    }

    /** Says that the peer has reported what it has seen. */
    void onSeen() {
        if (probedAt != NEVER && meter.seen() >= piecesEnd) {
            long now = clock.peek();
            probes[probeCount++ & (probes.length - 1)] = now - probedAt;
            roundTrip = Math.min(Math.min(probes[0], probes[1]), Math.min(probes[2], probes[3]));
            probedAt = NEVER;
            nextProbeAt = now + Math.max(PROBE_NANOS, ROUND_TRIPS_PER_PROBE * roundTrip);
        }
        if (clock.now() - sampledAt >= Math.max(RATE_NANOS, roundTrip)) {
            long now = clock.peek();
            // It falls slowly, so that a short stall of either end does not shrink the window.
            bytesPerNano = Math.max((double) (meter.seen() - seenAtSample) / (now - sampledAt), bytesPerNano * 15 / 16);
            seenAtSample = meter.seen();
            sampledAt = now;
        }
    }

    private boolean isProbeDue() {
        return clock.now() >= nextProbeAt;
    }

    private long size(long waitNanos) {
        return Math.max(SMALLEST_WINDOW, (long) (bytesPerNano * (2 * roundTrip + waitNanos)));
    }
}
