package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.Timers;
import dev.weft.core.wire.Terms;
import java.util.concurrent.TimeUnit;

/**
 * Watches one session's peer: it sends delayed acknowledgements and heartbeats, suspects a silent link, and ends the
 * session at {@code peer-timeout}. An idle session costs one timer; only one with traffic is looked at on every tick.
 */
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

    private final Session session;
    private final WorkerContext worker;
    private final LoopClock clock;
    private final Timers.Timer heartbeat;
    private final long interval;
    private final long timeout;

    private boolean watched;
    private boolean stopped;
    private boolean answerExpected;
    private long heardAtRealTime;
    // The other times are awake times.
    private long heardAt;
    private long linkSince;
    private long linkedAt;
    private long expectedSince = NEVER;
    private long stuckSince = NEVER;
    private long dataAt;
    private long streamAt = NEVER;
    private long acknowledgedAtTick;
    private long receivedAtTick;
    private long receivedAtData;
    private long endAtTick;
    private int ticksOnlyReceiving;

    Liveness(Session session, WorkerContext worker, Terms peer) {
        this.session = session;
        this.worker = worker;
        this.clock = worker.loop().clock();
        this.timeout = worker.limits().peerTimeout();
        this.interval =
                Math.min(timeout, TimeUnit.MILLISECONDS.toNanos(peer.peerTimeoutMillis())) / HEARTBEATS_PER_TIMEOUT;
        this.heartbeat = worker.loop().timers().create(this::beat);
        this.heardAt = clock.awake();
        this.heardAtRealTime = clock.now();
        heartbeat.start(interval / 2);
    }

    void onHeard() {
        heardAt = clock.awake();
        heardAtRealTime = clock.now();
        answerExpected = false;
        expectedSince = NEVER;
        watch();
    }

    /** Gives a new link its own time to answer. */
    void onNewLink() {
        linkSince = clock.awake();
        linkedAt = linkSince;
    }

    void expectAnswer() {
        answerExpected = true;
        watch();
    }

    /** Says that the peer has been given credit, and so probably sends. */
    void expectStream() {
        streamAt = clock.awake();
        watch();
    }

    void watch() {
        if (!watched && !stopped) {
            watched = true;
            worker.watch(this);
        }
    }

    void stop() {
        stopped = true;
        heartbeat.cancel();
    }

    /** Returns whether the session still needs watching. */
    boolean tick() {
        watched = !stopped && check(clock.awake());
        return watched;
    }

    private void beat() {
        long grid = interval / HEARTBEAT_GRID;
        // The dialler goes first, which spares the listener a heartbeat of its own.
        long due = (heardAtRealTime + interval) / grid * grid - (session.redialler == null ? 0 : 2 * grid);
        if (due <= clock.now()) {
            session.ping();
            heartbeat.start(interval - 3 * grid);
        } else {
            heartbeat.start(due - clock.now());
        }
    }

    private boolean check(long now) {
        session.onTick();
        noteProgress(now);
        long waitingSince = expectedSince == NEVER
                ? stuckSince
                : stuckSince == NEVER ? expectedSince : Math.min(expectedSince, stuckSince);
        if (waitingSince != NEVER) {
            return judge(now, waitingSince);
        }
        Redialler redialler = session.redialler;
        if (redialler != null) {
            redialler.onAnswer();
        }
        if (session.receiver.isUsingBudget() && now - dataAt > 2 * timeout) {
            session.fail(
                    ErrorCode.LIMIT, "the peer stopped in the middle of a large message that holds up others", null);
            return false;
        }
        boolean streaming = streamAt != NEVER && now - streamAt < STREAM_ECHO_NANOS;
        if (redialler != null && (streaming || session.receiver.isMidMessage() || session.transmitter.lacksCredit())) {
            if (now - heardAt >= worker.limits().suspectTimeout()) {
                session.ping();
            }
            return true;
        }
        return session.receiver.isUsingBudget();
    }

    private void noteProgress(long now) {
        long acknowledged = session.buffer.acknowledged();
        if (!session.transmitter.hasUnacknowledged()) {
            stuckSince = NEVER;
        } else if (stuckSince == NEVER || acknowledged != acknowledgedAtTick) {
            stuckSince = now;
        }
        acknowledgedAtTick = acknowledged;
        if (session.isLinked()) {
            linkedAt = now;
        }
        if (expectedSince == NEVER && (answerExpected || !session.isLinked())) {
            expectedSince = now;
        }

        long received = session.receiver.received();
        if (received - receivedAtData >= Limits.TIGHT_BUFFER || !session.receiver.isUsingBudget()) {
            receivedAtData = received;
            dataAt = now;
        }
        if (session.buffer.end() != endAtTick) {
            ticksOnlyReceiving = 0;
        }
        if (received != receivedAtTick && ++ticksOnlyReceiving > 1) {
            ticksOnlyReceiving = 1;
            streamAt = now;
        }
        receivedAtTick = received;
        endAtTick = session.buffer.end();
    }

    /**
     * The peer has {@code peer-timeout} from when an answer was due, so that no shorter pause ends the session. Where
     * its host is known to be gone there can be no pause, and the time counts from its last word.
     */
    private boolean judge(long now, long waitingSince) {
        Redialler redialler = session.redialler;
        long silence = now - heardAt;
        if (now - waitingSince >= timeout
                || (silence >= timeout - WorkerContext.TICK_NANOS && redialler != null && redialler.isHostGone())) {
            session.timeOut(silence >= timeout / 2 ? "no answer" : "no acknowledgement");
            return false;
        }
        if (worker.isClosing() && now - Math.max(waitingSince, linkedAt) >= CLOSING_PATIENCE_NANOS) {
            session.fail(ErrorCode.CLOSED, "the node was closed while the connection had no link", null);
            return false;
        }
        if (redialler != null && session.hasChannel()) {
            long patience = worker.limits().suspectTimeout();
            long waited = now - Math.max(waitingSince, linkSince);
            if (waited >= patience && (silence >= patience || waited >= ONE_WAY_PATIENCE * patience)) {
                redialler.onSuspect("no answer for " + Limits.readable(waited));
            } else if (session.isLinked()) {
                redialler.onAnswer();
            }
        }
        return true;
    }
}
