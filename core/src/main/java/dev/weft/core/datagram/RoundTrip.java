package dev.weft.core.datagram;

/** Stamps packets with their time of sending, and turns the stamps that come back into a time-out. */
final class RoundTrip {
    /** How long a receiver waits for data on which its acknowledgement can ride. */
    static final long ACK_DELAY_NANOS = 250_000;

    /** Time-outs in a row before they lengthen. One costs a single packet, and a random loss should not cost more. */
    static final int PROMPT_TIMEOUTS = 4;

    private static final int TICK_SHIFT = 7;
    private static final long FIRST_TIMEOUT_NANOS = 5_000_000;
    private static final long MIN_SLACK_NANOS = 50_000;
    private static final long MAX_BACKOFF_NANOS = 250_000_000;

    private long lastStamp = -1;
    private long smoothedNanos;
    private long variationNanos;

    /** Returns a stamp for a packet sent now. No two are equal, so they also give the order of sending. */
    long stamp(long now) {
        lastStamp = Math.max(lastStamp + 1, now >> TICK_SHIFT);
        return lastStamp;
    }

    /** Returns the latest stamp so far whose low bits are {@code echo}. */
    long expand(int echo) {
        return lastStamp - Integer.toUnsignedLong((int) lastStamp - echo);
    }

    void measure(long echoedStamp, long now) {
        if (echoedStamp < 0) {
            return;
        }
        long sample = Math.max(1, now - (echoedStamp << TICK_SHIFT));
        if (smoothedNanos == 0) {
            smoothedNanos = sample;
            variationNanos = sample / 2;
        } else {
            variationNanos += (Math.abs(sample - smoothedNanos) - variationNanos) / 4;
            smoothedNanos += (sample - smoothedNanos) / 8;
        }
    }

    /** Returns the smoothed round trip, in the unit of stamps. */
    long ticks() {
        return smoothedNanos >> TICK_SHIFT;
    }

    /** Returns how long to wait for an answer after {@code timeouts} waits without progress. */
    long timeoutNanos(int timeouts, boolean answerMayBeDelayed) {
        long base = smoothedNanos == 0
                ? FIRST_TIMEOUT_NANOS
                : smoothedNanos + Math.max(4 * variationNanos, MIN_SLACK_NANOS);
        long backedOff = base << Math.min(Math.max(0, timeouts - PROMPT_TIMEOUTS), 16);
        // One long pause of the peer inflates the variation, which must not stall the link for seconds afterwards.
        long capped = Math.min(backedOff, Math.max(MAX_BACKOFF_NANOS, Math.min(smoothedNanos, 4 * MAX_BACKOFF_NANOS)));
        return answerMayBeDelayed ? capped + ACK_DELAY_NANOS : capped;
    }
}
