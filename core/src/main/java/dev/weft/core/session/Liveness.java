package dev.weft.core.session;

import dev.weft.core.loop.LoopClock;
import dev.weft.core.wire.Terms;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Judges one session's peer by when it was last heard and what it owes. The session acts on the verdicts. */
final class Liveness {
    private static final long NEVER = -1;
    private static final int HEARTBEATS_PER_TIMEOUT = 3;
    /** Heartbeats are rounded to this fraction of their interval, so that many share one wake-up. */
    private static final int HEARTBEAT_GRID = 48;
    /** A link that brings frames but no acknowledgement is suspected this many times later than a silent one. */
    private static final int ONE_WAY_PATIENCE = 10;
    /** Only the dialler can fail over, so for this long it checks whether a stream has ended or was cut. */
    private static final long STREAM_ECHO_NANOS = TimeUnit.SECONDS.toNanos(2);
    /** A closing node waits this long for a session that has no link. */
    private static final long CLOSING_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    enum Verdict {
        /** The peer owes nothing. */
        SETTLED,
        /** The peer owes an answer, and there is no lane that has answered. */
        WAITING,
        /** The peer owes an answer, and is in time. */
        IN_TIME,
        /** The lane has been silent for {@code suspect-timeout}. */
        SUSPECT,
        TIMED_OUT
    }

    private final LoopClock clock;
    private final Limits limits;
    private final boolean dialler;
    private final long interval;

    private boolean answerExpected;
    private long heardAtRealTime;
    // The other times are awake times.
    private long heardAt;
    private long linkedAt;
    private long expectedSince = NEVER;
    private long stuckSince = NEVER;
    private long streamAt = NEVER;
    private long acknowledgedAtTick;
    private long receivedAtTick;
    private long sentAtTick;
    private int ticksOnlyReceiving;

    Liveness(LoopClock clock, Limits limits, Terms peer, boolean dialler) {
        this.clock = clock;
        this.limits = limits;
        this.dialler = dialler;
        this.interval = Math.min(limits.peerTimeout(), TimeUnit.MILLISECONDS.toNanos(peer.peerTimeoutMillis()))
                / HEARTBEATS_PER_TIMEOUT;
        this.heardAt = clock.awake();
        this.heardAtRealTime = clock.now();
    }

    void onHeard() {
        heardAt = clock.awake();
        heardAtRealTime = clock.now();
        answerExpected = false;
        expectedSince = NEVER;
    }

    void onNewLane() {
        linkedAt = clock.awake();
    }

    void expectAnswer() {
        answerExpected = true;
    }

    /** Says that the peer has been given credit, and so probably sends. */
    void expectStream() {
        streamAt = clock.awake();
    }

    /** Returns whether the peer has lately been sending more than answers. */
    boolean isStreaming() {
        return streamAt != NEVER && clock.awake() - streamAt < STREAM_ECHO_NANOS;
    }

    long silenceNanos() {
        return clock.awake() - heardAt;
    }

    /** Returns the time until a heartbeat is due, which is not positive if it is due now. */
    long nanosUntilHeartbeat() {
        long grid = interval / HEARTBEAT_GRID;
        // The dialler goes first, which spares the listener a heartbeat of its own.
        return (heardAtRealTime + interval) / grid * grid - (dialler ? 2 * grid : 0) - clock.now();
    }

    long nanosAfterHeartbeat() {
        return interval - 3 * (interval / HEARTBEAT_GRID);
    }

    /** Takes a tick's figures; {@code received} and {@code sent} rise with the traffic in each direction. */
    void onTick(@Nullable Lane lane, boolean unacknowledged, long acknowledged, long received, long sent) {
        long now = clock.awake();
        boolean linked = lane != null && lane.isAttached();
        if (!unacknowledged) {
            stuckSince = NEVER;
        } else if (stuckSince == NEVER || acknowledged != acknowledgedAtTick) {
            stuckSince = now;
        }
        acknowledgedAtTick = acknowledged;
        if (linked) {
            linkedAt = now;
        }
        if (expectedSince == NEVER && (answerExpected || !linked)) {
            expectedSince = now;
        }
        if (sent != sentAtTick) {
            ticksOnlyReceiving = 0;
        }
        if (received != receivedAtTick && ++ticksOnlyReceiving > 1) {
            ticksOnlyReceiving = 1;
            streamAt = now;
        }
        receivedAtTick = received;
        sentAtTick = sent;
    }

    /** The peer has {@code peer-timeout} from when an answer was due, so that no shorter pause ends the session. */
    Verdict judge(@Nullable Lane lane) {
        if (waitingSince() == NEVER) {
            return Verdict.SETTLED;
        }
        if (clock.awake() - waitingSince() >= limits.peerTimeout()) {
            return Verdict.TIMED_OUT;
        }
        if (lane == null) {
            return Verdict.WAITING;
        }
        long patience = limits.suspectTimeout();
        long waited = waitedNanos(lane);
        if (waited >= patience && (silenceNanos() >= patience || waited >= ONE_WAY_PATIENCE * patience)) {
            return Verdict.SUSPECT;
        }
        return lane.isAttached() ? Verdict.IN_TIME : Verdict.WAITING;
    }

    /** Returns whether the peer's last word is {@code peer-timeout} old, which is enough where its host is gone. */
    boolean isLongSilent() {
        return silenceNanos() >= limits.peerTimeout() - WorkerContext.TICK_NANOS;
    }

    /** Returns whether a closing node has waited long enough for a lane. Only while the peer owes an answer. */
    boolean isLongUnlinked() {
        return clock.awake() - Math.max(waitingSince(), linkedAt) >= CLOSING_PATIENCE_NANOS;
    }

    /** Returns how long an answer has been due on {@code lane}. */
    long waitedNanos(Lane lane) {
        return clock.awake() - Math.max(waitingSince(), lane.since);
    }

    String whatIsMissing() {
        return silenceNanos() >= limits.peerTimeout() / 2 ? "no answer" : "no acknowledgement";
    }

    private long waitingSince() {
        return expectedSince == NEVER
                ? stuckSince
                : stuckSince == NEVER ? expectedSince : Math.min(expectedSince, stuckSince);
    }
}
