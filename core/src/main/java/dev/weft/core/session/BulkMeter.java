package dev.weft.core.session;

import java.util.concurrent.TimeUnit;

/** Judges by a session's pieces whether it is worth more lanes than one. */
final class BulkMeter {
    // So much within so long is bulk.
    static final long BULK = 2 << 20;
    private static final long SPAN_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(3);

    private long movedBeforeSpan;
    private long spanStart;
    private long bulkAt;

    /** Takes how many bytes of pieces have ever been moved, and returns whether another bulk of them has just been. */
    boolean tick(long total, long now) {
        boolean isBulk = total - movedBeforeSpan >= BULK;
        if (isBulk || now - spanStart >= SPAN_NANOS) {
            movedBeforeSpan = total;
            spanStart = now;
        }
        bulkAt = isBulk ? now : bulkAt;
        return isBulk;
    }

    boolean isQuiet(long now) {
        return now - bulkAt >= QUIET_NANOS;
    }
}
