package dev.weft.core.loop;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * A worker's view of time, read once a pass. It also keeps an <em>awake</em> time that stands still while the worker is
 * stalled, because a worker's own stall is not its peer's silence.
 */
public final class LoopClock {
    /** A longer gap between two readings counts as a stall. */
    private static final long LONGEST_PASS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final LongSupplier source;
    private final long origin;
    private long now;
    private long awake;

    LoopClock(LongSupplier source) {
        this.source = source;
        this.origin = source.getAsLong();
    }

    /** Returns the nanoseconds since the worker was made, as of the last reading. */
    public long now() {
        return now;
    }

    /** Returns {@link #now} without the stalls. */
    public long awake() {
        return awake;
    }

    /** Returns the last reading as the node's clock gave it. */
    public long lastSourceNanos() {
        return origin + now;
    }

    long sourceNanos() {
        return source.getAsLong();
    }

    /** Reads the time without keeping it. Any thread. */
    public long peek() {
        return source.getAsLong() - origin;
    }

    void read(long plannedSleepNanos) {
        long reading = peek();
        awake += Math.min(reading - now, plannedSleepNanos + LONGEST_PASS_NANOS);
        now = reading;
    }
}
