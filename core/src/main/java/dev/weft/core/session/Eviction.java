package dev.weft.core.session;

import dev.weft.core.loop.LoopClock;
import java.util.concurrent.TimeUnit;

/** Judges when a session should give up unacknowledged memory, or its place in the line, to others that wait. */
final class Eviction {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long FIRST_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Less than this within the patience is no progress. */
    private static final long SMALLEST_PROGRESS = 16 << 10;

    private static final long NEVER = -1;

    private final LoopClock clock;
    private final long longestPatience;
    /** Doubles with each eviction, so that a slow peer gets its message across in the end. */
    private long patience = FIRST_PATIENCE_NANOS;

    private long pausedAt;
    private long progressAt = NEVER;
    private long storedAtProgress;

    Eviction(LoopClock clock, long longestPatience) {
        this.clock = clock;
        this.longestPatience = Math.max(FIRST_PATIENCE_NANOS, longestPatience);
    }

    void onPaused() {
        pausedAt = clock.awake();
    }

    boolean isLongPaused() {
        return clock.awake() - pausedAt >= PAUSE_NANOS;
    }

    /** Says that the session holds nothing that it could give up, or that a message has been delivered. */
    void onSettled() {
        progressAt = NEVER;
    }

    void onDelivered() {
        patience = FIRST_PATIENCE_NANOS;
        onSettled();
    }

    /** Returns whether the peer of a session that waits for memory would probably not use it. */
    boolean isSilent(long silenceNanos, long roundTripNanos) {
        onSettled();
        return silenceNanos >= FIRST_PATIENCE_NANOS + 4 * roundTripNanos;
    }

    /** Takes how many bytes have ever been stored, on each tick, and returns whether they have stopped coming. */
    boolean isStalled(long stored, long roundTripNanos) {
        if (progressAt == NEVER || stored - storedAtProgress >= SMALLEST_PROGRESS) {
            progressAt = clock.awake();
            storedAtProgress = stored;
        }
        return clock.awake() - progressAt >= patience + 4 * roundTripNanos;
    }

    void onEvicted() {
        patience = Math.min(2 * patience, longestPatience);
        onSettled();
    }
}
