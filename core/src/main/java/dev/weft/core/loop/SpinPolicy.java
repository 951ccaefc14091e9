package dev.weft.core.loop;

import java.util.concurrent.TimeUnit;

/**
 * Decides whether a thread that has to wait spins first. A spin that finds work saves a wake-up. One that finds none has
 * wasted a core, and may have kept the very thread that it waited for from running. So the thread spins only while that
 * pays, and otherwise tries again after a pause that grows with each failure.
 *
 * <p>It never yields: beside a busy thread, that gives away a whole time slice. Times are nanoseconds of any one clock.
 * One thread at a time.
 */
final class SpinPolicy {
    /** In the unit of all scores, which is one spin that found work. */
    static final int MISS_COST = 8;

    static final int FIRST_CREDIT = 2 * MISS_COST;
    static final int MOST_CREDIT = 8 * MISS_COST;

    /** So many short sleeps in a row suggest that spinning would pay. A light load never has them. */
    static final int SHORT_SLEEPS_TO_TRY = 8;

    /** A longer gap between two readings means that the thread lost its core, or has work that dwarfs a wake-up. */
    static final long STALL_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    static final long SHORTEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(256);

    /**
     * A try that loses the core costs a time slice. On a busy machine an exchange is held up every few milliseconds, so the
     * next try waits until it has run this long without that.
     */
    static final long CALM_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** Traffic in short bursts is never calm for so long, and still gets a try now and then. */
    static final long LONGEST_WAIT_FOR_CALM_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long STALL_NANOS_PER_POINT = 4_000;

    private final long spinNanos;
    /** Spinning stops when this is used up. Its cap keeps a good past from paying for a bad present. */
    private int credit;
    /** What spinning has gained since it last started. */
    private long score;

    private int shortSleeps;
    private long pauseNanos;
    private long stoppedAt;
    private boolean awaitsCalm;
    private long calmSince;
    private long began;
    private long lastReading;

    /** No spin lasts longer than {@code spinNanos}. */
    SpinPolicy(long spinNanos) {
        this.spinNanos = spinNanos;
    }

    /** Returns whether the next wait starts with a spin. */
    boolean spins() {
        return credit > 0;
    }

    void begin(long now) {
        began = now;
        lastReading = now;
    }

    /** Returns whether a spin that has found nothing so far goes on. */
    boolean continues(long now) {
        if (hasStalled(now)) {
            return false;
        }
        if (now - began < spinNanos) {
            return true;
        }
        score -= MISS_COST;
        credit -= MISS_COST;
        if (credit <= 0) {
            stop(now);
        }
        return false;
    }

    /** Ends a spin that found work. */
    void found(long now) {
        if (!hasStalled(now)) {
            score++;
            credit = Math.min(credit + 1, MOST_CREDIT);
        }
    }

    /** Notes a sleep of {@code nanos} that ended at {@code now}. */
    void slept(long nanos, long now) {
        if (spins()) {
            return;
        }
        // A sleep also holds the wake-ups, which spinning would save.
        shortSleeps = nanos < 2 * spinNanos ? Math.min(shortSleeps + 1, SHORT_SLEEPS_TO_TRY) : 0;
        if (nanos >= Math.max(STALL_NANOS, 2 * spinNanos)) {
            calmSince = now;
        }
        boolean isCalm = !awaitsCalm || now - calmSince >= CALM_NANOS || now - stoppedAt >= LONGEST_WAIT_FOR_CALM_NANOS;
        if (shortSleeps == SHORT_SLEEPS_TO_TRY && isCalm && (pauseNanos == 0 || now - stoppedAt >= pauseNanos)) {
            credit = FIRST_CREDIT;
            score = 0;
        }
    }

    private boolean hasStalled(long now) {
        long gap = now - lastReading;
        lastReading = now;
        if (gap < STALL_NANOS) {
            return false;
        }
        score -= gap / STALL_NANOS_PER_POINT;
        stop(now);
        awaitsCalm = score <= 0;
        return true;
    }

    private void stop(long now) {
        credit = 0;
        shortSleeps = 0;
        stoppedAt = now;
        calmSince = now;
        awaitsCalm &= score <= 0;
        long next = score > 0 ? pauseNanos / 4 : pauseNanos * 2;
        pauseNanos = Math.max(SHORTEST_PAUSE_NANOS, Math.min(next, LONGEST_PAUSE_NANOS));
    }
}
