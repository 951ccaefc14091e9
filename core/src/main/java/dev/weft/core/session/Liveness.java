package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.Terms;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Judges one session's peer by when it was last heard and what it owes, and tells the dialler when a lane is suspect. */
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

    /** A listener waits this long for a dialler whose host has closed the link. One that lives is back much sooner. */
    private static final long RETURN_NANOS = TimeUnit.MILLISECONDS.toNanos(1750);

    /** An attach that took longer says that the peer was paused, not that the path is slow. */
    private static final long LONGEST_ATTACH_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final LoopClock clock;
    private final Limits limits;
    private final @Nullable Redialler redialler;
    private final long interval;

    private String lastLoss = "";
    private boolean answerExpected;
    private boolean isUrgent;
    private boolean isSilent;
    private boolean isPeerUnanswered;
    private boolean isPeerCrowded;
    private long roundTrip;
    /** The lane's own estimate starts at nothing, so the time that it took to attach stands in, and fades as that grows. */
    private long attachNanos;

    private long heardAtRealTime;
    // The other times are awake times.
    private long heardAt;
    private long linkedAt;
    private long closedByPeerAt = NEVER;
    private long expectedSince = NEVER;
    private long stuckSince = NEVER;
    private long streamAt = NEVER;
    private long receivedAtTick;
    private long sentAtTick;
    private int ticksOnlyReceiving;

    Liveness(LoopClock clock, Limits limits, Terms peer, @Nullable Redialler redialler) {
        this.clock = clock;
        this.limits = limits;
        this.redialler = redialler;
        this.interval = Math.min(limits.peerTimeout(), TimeUnit.MILLISECONDS.toNanos(peer.peerTimeoutMillis()))
                / HEARTBEATS_PER_TIMEOUT;
        this.heardAt = clock.awake();
        this.heardAtRealTime = clock.now();
    }

    void onHeard() {
        heardAt = clock.awake();
        heardAtRealTime = clock.now();
        answerExpected = false;
        isUrgent = false;
        isSilent = false;
        expectedSince = NEVER;
    }

    /** Takes what a header says of its sender's view. */
    void onFlags(FrameHeader header) {
        isPeerUnanswered = header.has(Frame.UNANSWERED);
        isPeerCrowded = header.has(Frame.CROWDED);
    }

    /** Returns what this end's frames should say of its own view. */
    int flags() {
        return isSilent ? Frame.UNANSWERED : 0;
    }

    /** Returns whether to probe the idle link now; {@code isCrowded} says that its next turn is far off. */
    boolean isProbeDue(boolean isCrowded) {
        boolean hasStandby = (isCrowded || isPeerCrowded) && redialler != null && redialler.relyOnStandby();
        return !(hasStandby && isPeerCrowded) && silenceNanos() >= WorkerContext.TICK_NANOS;
    }

    /** Returns after how much silence an end that {@link #mustProbe} does: sooner if data has only just stopped. */
    long nanosBeforeProbe() {
        return limits.suspectTimeout() * (heardAt <= streamAt ? 1 : 2) / 4;
    }

    void onNewLane() {
        isPeerUnanswered = false;
        isSilent = false;
        linkedAt = clock.awake();
        closedByPeerAt = NEVER;
        roundTrip = 0;
        attachNanos = 0;
        // What the listener sends again may be lost like the first time.
        streamAt = lastLoss.isEmpty() && expectedSince == NEVER && stuckSince == NEVER ? streamAt : linkedAt;
    }

    void onLaneLost(String cause, boolean closedByPeer) {
        lastLoss = cause;
        if (redialler != null) {
            redialler.onLinkLost(cause, closedByPeer, roundTrip + attachNanos / 2);
        } else if (closedByPeer) {
            closedByPeerAt = clock.awake();
        }
    }

    void stop() {
        if (redialler != null) {
            redialler.stop();
        }
    }

    void expectAnswer() {
        answerExpected = true;
    }

    /** Says that the path is probably cut, so that the next answer gets less time than usual. */
    void expectAnswerSoon() {
        isUrgent = true;
    }

    boolean canBeCut() {
        return redialler != null && redialler.canBeCut();
    }

    /** Returns why nothing reaches the peer, as of the last {@link #check}; null if something does. */
    @Nullable
    String whyDown(@Nullable Lane lane) {
        return lane == null ? lastLoss : isSilent ? "no answer for " + Limits.readable(silenceNanos()) : null;
    }

    /** Says that the peer has been given credit, and so probably sends. */
    void expectStream() {
        streamAt = clock.awake();
    }

    /** Returns whether this end must keep asking, since it alone can leave a link that swallows what the peer sends. */
    boolean mustProbe(boolean awaitsPeer) {
        return redialler != null && (awaitsPeer || (streamAt != NEVER && clock.awake() - streamAt < STREAM_ECHO_NANOS));
    }

    long silenceNanos() {
        return clock.awake() - heardAt;
    }

    /** Returns the time until a heartbeat is due, which is not positive if it is due now. */
    long nanosUntilHeartbeat() {
        long grid = interval / HEARTBEAT_GRID;
        // The dialler goes first, which spares the listener a heartbeat of its own.
        return (heardAtRealTime + interval) / grid * grid - (redialler == null ? 0 : 2 * grid) - clock.now();
    }

    long nanosAfterHeartbeat() {
        return interval - 3 * (interval / HEARTBEAT_GRID);
    }

    /** Takes a tick's figures; {@code received} and {@code sent} rise with the traffic in each direction. */
    void onTick(@Nullable Lane lane, boolean allAcknowledged, long received, long sent) {
        long now = clock.awake();
        if (lane != null && lane.isAttached()) {
            linkedAt = now;
            if (lane.meter.roundTripNanos() != roundTrip) {
                roundTrip = lane.meter.roundTripNanos();
                attachNanos -= attachNanos / 4;
            }
            boolean progress = lane.meter.tick();
            if (lane.meter.inFlight() > 0) {
                stuckSince = progress || stuckSince == NEVER ? now : stuckSince;
            } else if (progress || allAcknowledged || now - lane.since >= limits.suspectTimeout()) {
                // A new lane that has only passed the handshake does not show that messages get through.
                stuckSince = NEVER;
            }
        } else {
            answerExpected = true;
            if (lane != null) {
                attachNanos = Math.min(now - lane.since, LONGEST_ATTACH_NANOS);
            }
        }
        if (expectedSince == NEVER && answerExpected) {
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

    /**
     * Returns whether the peer owes an answer. It has {@code peer-timeout} from when that was due, so that no shorter pause
     * ends the session. Where its host is known to be gone there can be no pause, and the time counts from its last word.
     *
     * @throws WeftException if the time is up
     */
    boolean check(@Nullable Lane lane, boolean nodeIsClosing) {
        long now = clock.awake();
        isSilent = false;
        // A link that is cut in one direction goes on bringing the listener's stream, which would hide the cut.
        boolean isOneWay = isPeerUnanswered && lane != null;
        if (isOneWay && redialler != null) {
            redialler.onSuspect("the peer hears nothing on this link", roundTrip);
        }
        long waitingSince = expectedSince == NEVER
                ? stuckSince
                : stuckSince == NEVER ? expectedSince : Math.min(expectedSince, stuckSince);
        if (waitingSince == NEVER) {
            if (redialler != null && !isOneWay) {
                redialler.onAnswer();
            }
            return isOneWay && redialler != null;
        }
        if (closedByPeerAt != NEVER && now - closedByPeerAt >= RETURN_NANOS) {
            throw new WeftException(
                    ErrorCode.PEER_GONE,
                    "the peer is gone: " + lastLoss + ", and it did not come back within "
                            + Limits.readable(RETURN_NANOS));
        }
        long timeout = limits.peerTimeout();
        if (now - waitingSince >= timeout
                || (silenceNanos() >= timeout - WorkerContext.TICK_NANOS
                        && redialler != null
                        && redialler.isHostGone())) {
            throw timedOut(lane == null);
        }
        if (nodeIsClosing && now - Math.max(waitingSince, linkedAt) >= CLOSING_PATIENCE_NANOS) {
            throw new WeftException(ErrorCode.CLOSED, "the node was closed while the connection had no link");
        }
        if (lane != null) {
            judge(lane, now - Math.max(waitingSince, lane.since));
        }
        return true;
    }

    private void judge(Lane lane, long waited) {
        long patience = limits.suspectTimeout() / (isUrgent ? 3 : 1) + 2 * lane.meter.roundTripNanos();
        isSilent = waited >= patience && silenceNanos() >= patience;
        if (redialler != null && (isSilent || waited >= ONE_WAY_PATIENCE * patience)) {
            redialler.onSuspect("no answer for " + Limits.readable(waited), roundTrip);
        } else if (redialler != null && lane.isAttached() && !isPeerUnanswered) {
            redialler.onAnswer();
        }
    }

    private WeftException timedOut(boolean laneIsLost) {
        StringBuilder cause = new StringBuilder(
                        silenceNanos() >= limits.peerTimeout() / 2 ? "no answer" : "no acknowledgement")
                .append(" within peer-timeout, ")
                .append(Limits.readable(limits.peerTimeout()));
        if (laneIsLost) {
            cause.append(", after its link was lost: ").append(lastLoss);
        }
        boolean replaced = redialler != null && redialler.isPeerReplaced();
        if (redialler != null) {
            redialler.lastSearch().forEach(report -> cause.append("\n  ").append(report));
        }
        return new WeftException(replaced ? ErrorCode.PEER_RESTARTED : ErrorCode.PEER_TIMEOUT, cause.toString());
    }
}
