package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopClock;
import dev.weft.spi.RemoteMemoryLink;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** A lane whose link reaches memory by itself: what it reaches in each direction, and how much it has to do. */
final class DirectLane {
    /** The speed is an average over about so many bytes. */
    private static final long SAMPLE = 4 << 20;

    private static final long LEAST_PER_TICK = 64 << 10;

    /** A lane that has been passed over for so long is measured again. */
    private static final long STALE_NANOS = TimeUnit.SECONDS.toNanos(1);

    final Lane lane;
    final LinkNotes notes;
    final Exposures exposures;
    final Windows windows;

    /** What the link is working on, and declines by being closed. */
    final Set<RemoteMemoryLink.Completion> unfinished = new LinkedHashSet<>();

    private final LoopClock clock;
    private boolean isLeft;
    private long inFlight;
    private long measuredBytes;
    private long measuredNanos;
    private long measuredAt;

    DirectLane(Lane lane, RemoteMemoryLink link, EventLoop loop, SessionHooks session) {
        this.lane = lane;
        this.clock = loop.clock();
        this.notes = new LinkNotes(lane, session);
        this.exposures = new Exposures(loop, link, notes, session);
        this.windows = new Windows(link, notes);
    }

    boolean isUsable() {
        return !isLeft && !lane.channel.isClosed();
    }

    /** Says that the session has left it, though its link may stay open for a while. */
    void leave() {
        isLeft = true;
        exposures.onLeft();
    }

    /** Says that the link has been closed, or that the session is over and the link uses no buffer. */
    void end() {
        leave();
        List.copyOf(unfinished).forEach(RemoteMemoryLink.Completion::onDeclined);
        exposures.revokeAll();
    }

    long inFlight() {
        return inFlight;
    }

    /** Returns in how many nanoseconds it would have moved its next piece of up to {@code length} bytes; 0 if it should be tried. */
    double nanosToMove(int length) {
        if (inFlight == 0 && clock.awake() - measuredAt > STALE_NANOS) {
            measuredBytes = 0;
            measuredNanos = 0;
        }
        if (measuredBytes == 0) {
            return inFlight == 0 ? 0 : Double.MAX_VALUE;
        }
        long piece = Math.min(length, bytesPerTick() / 2);
        return (inFlight + piece) * (double) (measuredNanos + 1) / (double) measuredBytes;
    }

    /**
     * Returns about what it moves in a tick. Among lanes it gets no more at a time: the owner sees nothing of these bytes,
     * and would take the beats that wait behind them for a cut.
     */
    long bytesPerTick() {
        return Math.max(LEAST_PER_TICK, measuredBytes * WorkerContext.TICK_NANOS / (measuredNanos + 1));
    }

    void onStarted(int length) {
        if (inFlight == 0) {
            measuredAt = clock.awake();
        }
        inFlight += length;
    }

    void onEnded(int length, boolean hasMoved) {
        inFlight -= length;
        if (hasMoved) {
            int shift = measuredBytes > SAMPLE ? 1 : 0;
            measuredBytes = (measuredBytes >> shift) + length;
            measuredNanos = (measuredNanos >> shift) + clock.awake() - measuredAt;
            measuredAt = clock.awake();
        }
    }
}
