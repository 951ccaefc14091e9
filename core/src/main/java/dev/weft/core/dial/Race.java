package dev.weft.core.dial;

import dev.weft.PathReport;
import dev.weft.core.loop.Timers;
import dev.weft.core.session.WorkerContext;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tries ranked paths with a short stagger, and picks the best that answers. Once one has answered, all the better ones
 * together cost at most {@code path-timeout}, unless the peer is seen to be working on one.
 */
final class Race {
    private static final long NEVER = -1;
    private static final long LONGEST_STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    /** How many times longer a path is waited for once the peer's process has shown itself on it. */
    static final int ANSWERING_PATIENCE = 8;

    private final WorkerContext worker;
    private final List<Attempt> attempts;
    private final Greeting hello;
    private final Attempt.Check check;
    private final Timers.Timer timer;
    private final long pathTimeout;
    private final long stagger;
    private final long began;
    private final LongSupplier timeoutClock;
    private final long timeoutBegan;
    private final long timeout;
    private final Consumer<Optional<Attempt>> onResult;
    private Predicate<Attempt> endsTheWait = attempt -> false;
    private long shortPatience;
    private long grace = NEVER;
    private long answeredAt = NEVER;
    private long nextStart;
    private long lastStart;
    private boolean done;

    /**
     * Starts with the next pass; {@code onResult} gets the winner, whose link is the only one left open.
     *
     * @param timeoutClock the worker's real or awake time, on which the time-out runs; patience runs on awake time
     */
    Race(
            WorkerContext worker,
            List<Attempt> attempts,
            Greeting hello,
            Attempt.Check check,
            LongSupplier timeoutClock,
            long timeoutNanos,
            Consumer<Optional<Attempt>> onResult) {
        this.worker = worker;
        this.attempts = attempts;
        this.hello = hello;
        this.check = check;
        this.timeoutClock = timeoutClock;
        this.timeoutBegan = timeoutClock.getAsLong();
        this.timeout = timeoutNanos;
        this.onResult = onResult;
        this.timer = worker.loop().timers().create(this::advance);
        this.pathTimeout = Math.min(worker.limits().pathTimeout(), timeoutNanos / 2);
        this.stagger = Math.min(LONGEST_STAGGER_NANOS, pathTimeout / 2 / Math.max(1, attempts.size()));
        this.began = worker.loop().clock().awake();
        attempts.forEach(attempt -> attempt.reportTo(this::advance));
        worker.loop().execute(this::advance);
    }

    /** Once an attempt meets {@code condition}, all start at once, and those that stay silent get only {@code nanos}. */
    Race hurryAfter(Predicate<Attempt> condition, long nanos) {
        endsTheWait = condition;
        shortPatience = nanos;
        return this;
    }

    /** Once a path is confirmed, better ones get at most {@code nanos} more, or twice that if the peer works on one. */
    void settleWithin(long nanos) {
        grace = nanos;
    }

    /** Returns for how long a path has been confirmed, if one is. */
    long nanosSinceAnswer() {
        return worker.loop().clock().awake() - began - answeredAt;
    }

    List<Attempt> attempts() {
        return attempts;
    }

    /** Returns the reports of the paths that failed, best first. */
    List<PathReport> failures() {
        return attempts.stream()
                .filter(Attempt::hasFailed)
                .map(Attempt::failure)
                .toList();
    }

    /** Ends the race without a winner or a call to {@code onResult}, and returns {@link #failures}. */
    List<PathReport> giveUp() {
        closeLosers(null);
        return failures();
    }

    void cancel() {
        done = true;
        timer.cancel();
        attempts.forEach(Attempt::close);
    }

    private void advance() {
        if (done) {
            return;
        }
        long elapsed = worker.loop().clock().awake() - began;
        Attempt confirmed = null;
        long patience = 0;
        long wakeAt = Long.MAX_VALUE;
        boolean isBetterAnswering = false;
        for (Attempt attempt : attempts) {
            if (!attempt.isStarted() && (patience == 0 || elapsed >= nextStart || isHurried())) {
                attempt.start(hello, check);
                nextStart = elapsed + stagger;
                lastStart = elapsed;
            }
            if (attempt.isConfirmed()) {
                confirmed = attempt;
                break;
            }
            if (!attempt.isStarted()) {
                wakeAt = Math.min(wakeAt, nextStart);
                patience = Long.MAX_VALUE;
            } else if (!attempt.hasFailed()) {
                isBetterAnswering |= attempt.isAnswering();
                long allowed = attempt.isAnswering() ? ANSWERING_PATIENCE * pathTimeout : pathTimeout;
                // A path that a stall made late still gets half of its time.
                patience = Math.max(patience, Math.max(allowed, lastStart + pathTimeout / 2));
            }
        }
        long spent = timeoutClock.getAsLong() - timeoutBegan;
        // A winner still needs some of the time, to attach its session.
        long left = confirmed == null ? timeout - spent : Math.min(patience - elapsed, timeout * 3 / 4 - spent);
        answeredAt = confirmed == null ? NEVER : answeredAt == NEVER ? elapsed : answeredAt;
        if (confirmed != null && grace != NEVER) {
            left = Math.min(left, answeredAt + (isBetterAnswering ? 2 : 1) * grace - elapsed);
        }
        if (confirmed == null && isHurried() && attempts.stream().noneMatch(Race::isUnderWay)) {
            left = Math.min(left, lastStart + shortPatience - elapsed);
        }
        if (patience == 0 || left <= 0) {
            closeLosers(confirmed);
            onResult.accept(Optional.ofNullable(confirmed));
        } else {
            timer.start(Math.min(left, wakeAt - elapsed));
        }
    }

    private boolean isHurried() {
        return attempts.stream().anyMatch(endsTheWait);
    }

    private static boolean isUnderWay(Attempt attempt) {
        return !attempt.hasFailed() && attempt.hasConnected();
    }

    private void closeLosers(@Nullable Attempt winner) {
        long elapsed = worker.loop().clock().awake() - began;
        done = true;
        timer.cancel();
        boolean better = true;
        for (Attempt attempt : attempts) {
            if (attempt.equals(winner)) {
                better = false;
            } else if (better && !attempt.hasFailed()) {
                attempt.giveUp(Math.min(elapsed, timeout));
            } else {
                attempt.close();
            }
        }
    }
}
