package dev.weft.core.session;

import java.util.concurrent.TimeUnit;

/** Judges by a session's pieces whether it is worth more lanes than one. */
final class BulkMeter {
    private static final long BULK = 2 << 20;
    /** Bytes count as one run while their pauses are shorter than this. */
    private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(3);

    private long moved;
    private long movedBeforeRun;
    private long movedAt;

    /** Takes how many bytes of pieces have ever been moved, and returns whether a bulk of them is moving now. */
    boolean tick(long total, long now) {
        if (total == moved) {
            return false;
        }
        if (now - movedAt >= PAUSE_NANOS) {
            movedBeforeRun = moved;
        }
        moved = total;
        movedAt = now;
        return moved - movedBeforeRun >= BULK;
    }

    boolean isQuiet(long now) {
        return now - movedAt >= QUIET_NANOS;
    }
}
