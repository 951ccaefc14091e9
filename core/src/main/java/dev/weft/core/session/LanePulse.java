package dev.weft.core.session;

/**
 * Tells a lane that has been cut from one whose peer is paused. The peer writes each numbered beat on all lanes. So a lane
 * is cut if it brings nothing while later beats come by another; a slow lane that only empties its queue brings no later ones.
 */
final class LanePulse {
    private static final int MISSED_BEATS = 2;
    /** A rail that has never been heard gets this many ticks. */
    private static final int FIRST_TICKS = 80;

    private long beatWritten;
    private long beatHeard;
    private long heardAtTick;
    private long silentTicks;

    /** Returns whether this end's {@code beat} has yet to be written here, which the caller then does. */
    boolean takeTurn(long beat) {
        boolean isDue = beatWritten != beat;
        beatWritten = beat;
        return isDue;
    }

    void onBeat(long number) {
        beatHeard = number;
    }

    /** Takes {@link Lane#heard} and the peer's latest beat on any lane, and returns whether this lane is cut. */
    boolean tick(long heard, long latestBeat, long roundTripNanos) {
        long missed = latestBeat - beatHeard;
        // Ticks are counted as well, since after a stall of this end one lane may have been read and another not yet.
        silentTicks = heard != heardAtTick ? 0 : silentTicks + (missed > 0 || heard == 0 ? 1 : 0);
        heardAtTick = heard;
        return heard == 0
                ? silentTicks >= FIRST_TICKS
                : Math.min(silentTicks, missed) >= MISSED_BEATS + 2 * roundTripNanos / WorkerContext.TICK_NANOS;
    }
}
