package dev.weft.core.session;

import dev.weft.core.loop.LoopClock;
import java.net.ProtocolException;
import java.util.concurrent.TimeUnit;

/** Measures one lane by what the peer says it has seen there, whether or not the peer could keep it. */
final class LaneMeter {
    private static final long NEVER = -1;
    private static final long LARGEST_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final LoopClock clock;
    private long written;
    private long seen;
    private long writtenWhenAsked;
    private long timedSince = NEVER;
    private long timedBytes;
    private long roundTripNanos;
    private long seenAtTick;
    private long tickAt;
    private long bytesPerSecond;

    LaneMeter(LoopClock clock) {
        this.clock = clock;
        this.tickAt = clock.now();
    }

    long written() {
        return written;
    }

    long seen() {
        return seen;
    }

    long inFlight() {
        return written - seen;
    }

    /** Returns the bytes that have been written since the peer was last asked to answer. */
    long unasked() {
        return written - writtenWhenAsked;
    }

    long roundTripNanos() {
        return roundTripNanos;
    }

    long bytesPerSecond() {
        return bytesPerSecond;
    }

    void onWritten(int length, boolean asks) {
        written += length;
        if (asks) {
            writtenWhenAsked = written;
            if (timedSince == NEVER) {
                timedSince = clock.now();
                timedBytes = written;
            }
        }
    }

    /** Takes the low bits of the peer's count. */
    void onSeen(int low) throws ProtocolException {
        long more = Integer.toUnsignedLong(low - (int) seen);
        if (more > inFlight()) {
            throw new ProtocolException("the peer claims to have seen more bytes than were sent");
        }
        seen += more;
        if (timedSince != NEVER && seen >= timedBytes) {
            // A pause of the peer's is no round trip, so one sample cannot raise the estimate by much.
            long sample = Math.min(clock.now() - timedSince, 2 * roundTripNanos + LARGEST_STEP_NANOS);
            roundTripNanos += (sample - roundTripNanos) / 4;
            timedSince = NEVER;
        }
    }

    /** Updates the delivery rate, and returns whether the peer has seen anything since the last call. */
    boolean tick() {
        long delivered = seen - seenAtTick;
        double seconds = (double) Math.max(1, clock.now() - tickAt) / TimeUnit.SECONDS.toNanos(1);
        bytesPerSecond = Math.max((long) (delivered / seconds), bytesPerSecond / 2);
        seenAtTick = seen;
        tickAt = clock.now();
        return delivered > 0;
    }
}
