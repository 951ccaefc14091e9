package dev.weft.core.session;

import dev.weft.core.loop.LoopClock;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Limits the pieces in flight on a lane to what it delivers in two round trips, a short wait and its usual stalls. So a slow
 * lane holds no more than its share, and small records do not queue behind a full socket.
 *
 * <p>The lane's own queue would hide its round trip. Now and then it is therefore drained, and one short piece is timed.
 */
final class LaneWindow {
    private static final int SMALLEST_PIECE = 16 << 10;
    private static final int SMALLEST_WINDOW = 2 * SMALLEST_PIECE;
    /** Each piece in flight can leave a hole in the peer's {@link Ranges}, so their number is bounded. */
    private static final int PIECES_PER_WINDOW = 16;

    private static final long PIECE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    /** A descriptor waits behind the primary's queue, and no rail can help with its transfer meanwhile. */
    private static final int LONGEST_QUEUE = 512 << 10;

    /** Reports can come a whole window at a time, so a sample spans several. */
    private static final long RATE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private static final long PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** A probe idles the lane for about two round trips. */
    private static final int ROUND_TRIPS_PER_PROBE = 100;

    // Stalls are averaged over this time, and a longer one is a pause that no window could bridge.
    private static final long STALL_MEMORY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long LONGEST_STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** 128 Mb/s, until a lane has been measured. */
    private static final double FIRST_BYTES_PER_NANO = 0.016;

    private static final long NEVER = Long.MAX_VALUE;

    private final LaneMeter meter;
    private final LoopClock clock;
    private final long[] probes = {NEVER, NEVER, NEVER, NEVER};
    private long probeCount;
    /** The shortest of the last probes. */
    private long probeNanos;
    /** With the queues of other traffic on the path, but if possible without the peer's own. 0 while it is unknown. */
    private long roundTrip;

    private long nextProbeAt;
    private long probedAt = NEVER;
    private long arrivedInProbe;
    /** What had been written after the last piece. */
    private long piecesEnd;

    private double bytesPerNano;
    private double bestBytesPerNano;
    // Only the time with pieces in flight counts, or a lane that gets little work would seem slow.
    private long busySince = NEVER;
    private long busyNanos;
    private long busyBytes;
    private long seen;
    /** How long the busy lane falls silent, weighted by time. It is high where either end must wait for a processor. */
    private double stallNanos;

    private long heardAt;

    /** Takes a {@code roundTrip} of 0 if none is known. */
    LaneWindow(LaneMeter meter, LoopClock clock, long roundTrip) {
        this.roundTrip = roundTrip;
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
        return probeNanos + SMALLEST_PIECE / bytesPerNano;
    }

    /** Returns how long a piece may queue: {@code waitNanos}, and enough to keep the link busy through the usual stalls. */
    double slack(long waitNanos) {
        return Math.min((double) waitNanos, LONGEST_QUEUE / bytesPerNano) + 2 * stallNanos;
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
            arrivedInProbe = 0;
        }
    }

    void onPiece() {
        piecesEnd = meter.written();
    }

    /** Says that the link has brought something. A report that only waits behind the peer's own pieces is no stall. */
    void onHeard(int bodyBytes) {
        arrivedInProbe += bodyBytes;
        long now = clock.now();
        long silence = busySince == NEVER ? 0 : now - Math.max(heardAt, busySince);
        heardAt = now;
        if (silence > 0) {
            double stall = (double) Math.min(Math.max(0, silence - roundTrip), LONGEST_STALL_NANOS);
            stallNanos += (stall - stallNanos) * Math.min(silence, LONGEST_STALL_NANOS) / STALL_MEMORY_NANOS;
        }
    }

    /** Says that the peer has reported what it has seen. */
    void onSeen() {
        onHeard(0);
        if (busySince == NEVER || meter.seen() == seen) {
            return;
        }
        long now = clock.peek();
        boolean isDrained = meter.seen() >= piecesEnd;
        busyNanos += now - busySince;
        busyBytes += meter.seen() - seen;
        seen = meter.seen();
        busySince = isDrained ? NEVER : now;
        if (busyNanos >= Math.max(RATE_NANOS + 2 * stallNanos, (double) roundTrip)) {
            // It falls in steps, so that one stall of either end does not shut the window.
            bytesPerNano = Math.max((double) busyBytes / busyNanos, bytesPerNano * 3 / 4);
            bestBytesPerNano = Math.max(bestBytesPerNano, (double) busyBytes / busyNanos);
            busyNanos = 0;
            busyBytes = 0;
        }
        if (probedAt != NEVER && isDrained) {
            onProbe(now - probedAt, now);
        }
    }

    private void onProbe(long nanos, long now) {
        // Then other traffic is crowding it out, or the route has changed.
        boolean isStarved = bytesPerNano < bestBytesPerNano / 3 && nanos > 2 * roundTrip;
        if (isStarved) {
            Arrays.fill(probes, nanos);
            probeCount = 0;
        }
        probes[(int) (probeCount++ % probes.length)] = nanos;
        probeNanos = Math.min(Math.min(probes[0], probes[1]), Math.min(probes[2], probes[3]));
        if (isStarved || roundTrip == 0 || arrivedInProbe <= SMALLEST_WINDOW) {
            roundTrip = probeNanos;
        } else {
            // It has waited behind the peer's pieces. If that counted, the two windows would chase each other up.
            roundTrip = Math.min(roundTrip, nanos);
        }
        probedAt = NEVER;
        // The first ones may have met a stall, and a lane that seems slow gets nothing but probes to show otherwise.
        long spacing = Math.min(25 * (probeCount - 1), ROUND_TRIPS_PER_PROBE) * (probeNanos + (long) stallNanos);
        nextProbeAt = now + Math.max(PROBE_NANOS, spacing);
        bytesPerNano = Math.max(bytesPerNano, Math.min(2 * bytesPerNano, SMALLEST_PIECE / (nanos + 1.0)));
    }

    private int piece(long waitNanos) {
        double worthAnAnswer = Math.max(SMALLEST_PIECE, Math.min(bytesPerNano * PIECE_NANOS, LONGEST_QUEUE / 2.0));
        return (int) Math.max(worthAnAnswer, (double) size(waitNanos) / PIECES_PER_WINDOW);
    }

    private long size(long waitNanos) {
        return Math.max(SMALLEST_WINDOW, (long) (bytesPerNano * (2 * roundTrip + slack(waitNanos))));
    }
}
