package dev.weft.core.dial;

import dev.weft.ErrorCode;
import dev.weft.PathReport;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Plan;
import dev.weft.core.session.Limits;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import dev.weft.spi.PeerText;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The start of both {@code connect} and {@code reach}: resolve the destination, and get one answer from the peer. It
 * also owns their deadline, which runs on real time from the application's call. That timer is started first and
 * cancelled last, so the future ends even if a step is lost to an error.
 */
abstract class Approach<T> {
    final WorkerContext worker;
    final Greeting hello;

    private final CompletableFuture<T> result;
    private final DialQueue queue;
    private final String peer;
    private final LoopClock clock;
    private final Timers.Timer deadline;
    private final Runnable onNodeClosing = this::abandon;
    private final long calledAt;
    /** Like {@link #calledAt}, by the host's own clock even in a simulation. */
    private final long askedNanos = System.nanoTime();

    /** Gives up the current step, and says what it was waiting for. */
    private Supplier<List<PathReport>> overdue = () -> List.of(slowStart());

    private @Nullable Destination destination;
    private @Nullable Race race;
    private long dialledAwake = -1;
    /** Kept for the deadline, in case there is no memory to report it at once. */
    private volatile @Nullable Throwable failure;

    /** @param peersWorker as in {@link Hello#worker} */
    Approach(WorkerContext worker, DialQueue queue, String peer, int peersWorker) {
        this.worker = worker;
        this.queue = queue;
        this.peer = peer;
        this.clock = worker.loop().clock();
        this.calledAt = worker.loop().nanoTime();
        this.result = new LoopFuture<>(worker.loop());
        this.hello =
                Greeting.to(peer, new Hello(worker.node().terms(), worker.node().nextTicket(), peersWorker));
        this.deadline = worker.loop().timers().create(this::onDeadline);
    }

    /** Carries on with a first link, which is now this object's to close. */
    abstract void onFirstLink(Destination destination, Attempt first, List<Attempt> failed);

    /** Ends the future, now that no more paths will be tried. */
    abstract void onGivenUp(String peer, List<PathReport> paths);

    /** Ends what the subclass has under way. It may be called again. */
    abstract void cancel();

    /** Any thread. */
    final CompletableFuture<T> start() {
        if (!worker.loop().offer(this::begin)) {
            result.completeExceptionally(new WeftException(ErrorCode.CLOSED, "the node is closed"));
        }
        return result;
    }

    /** Names what gives up the current step, and reports on its paths, if the deadline passes now. */
    final void whenOverdue(Supplier<List<PathReport>> giveUp) {
        overdue = giveUp;
    }

    /** Races paths of {@code plan} for the time that is left, and gives up if none wins. */
    final void race(Plan plan, List<Attempt> attempts, Attempt.Check check, BiConsumer<Race, Attempt> onWon) {
        Race started = new Race(
                worker,
                attempts,
                hello,
                check,
                clock::now,
                timeLeft(),
                winner -> guarded(() -> {
                    Race finished = Objects.requireNonNull(race);
                    if (winner.isPresent()) {
                        onWon.accept(finished, winner.get());
                    } else {
                        giveUp(plan.after(finished.failures()));
                    }
                }));
        race = started;
        whenOverdue(() -> plan.after(started.giveUp()));
    }

    /** Says that the winner's link has a new owner, so that a failure no longer closes it. */
    final void releaseWinner() {
        race = null;
    }

    /** Returns false if the caller has cancelled the future. */
    final boolean succeed(T value) {
        boolean wanted = result.complete(value);
        end();
        return wanted;
    }

    final void fail(Throwable cause) {
        failure = cause;
        try {
            closeLinks();
        } finally {
            result.completeExceptionally(cause);
        }
        end();
    }

    final void guarded(Runnable step) {
        try {
            step.run();
        } catch (Throwable e) {
            fail(e);
        }
    }

    private void begin() {
        try {
            deadline.start(timeLeft());
            if (worker.isClosing()) {
                abandon();
            } else {
                worker.whenClosing().add(onNodeClosing);
                worker.node().lookUps().execute(this::resolve);
            }
        } catch (Throwable e) {
            fail(e);
        }
    }

    /** A helper's thread. */
    private void resolve() {
        try {
            if (result.isDone()) {
                worker.loop().execute(this::end);
                return;
            }
            Destination resolved = Destination.resolve(worker.node(), peer, askedNanos);
            worker.loop().execute(() -> guarded(() -> enqueue(resolved)));
        } catch (Throwable e) {
            failure = e;
            worker.loop().execute(() -> fail(e));
        }
    }

    private void enqueue(Destination resolved) {
        destination = resolved;
        whenOverdue(() -> resolved.firstLinks().rejected());
        queue.add(() -> guarded(() -> dial(resolved)));
    }

    private void dial(Destination resolved) {
        if (result.isDone()) {
            end();
            return;
        }
        dialledAwake = clock.awake();
        List<Attempt> attempts = resolved.firstLinks().candidates().stream()
                .map(path -> new Attempt(worker, path))
                .toList();
        race(
                resolved.firstLinks(),
                attempts,
                (path, welcome, answering) -> resolved.objection(path, welcome),
                (finished, winner) -> onFirstLink(
                        resolved,
                        winner,
                        attempts.stream().filter(Attempt::hasFailed).toList()));
    }

    /** Returns what is left of {@code connect-timeout}. */
    private long timeLeft() {
        return Math.max(0, worker.limits().connectTimeout() - (clock.lastSourceNanos() - calledAt));
    }

    private void onDeadline() {
        Throwable known = failure;
        if (known != null) {
            fail(known);
            return;
        }
        try {
            giveUp(overdue.get());
        } catch (Throwable e) {
            fail(e);
        }
    }

    private void giveUp(List<PathReport> paths) {
        closeLinks();
        if (destination == null) {
            onGivenUp(PeerText.escape(peer), paths);
            return;
        }
        long timeout = worker.limits().connectTimeout();
        long peersTime = dialledAwake < 0 ? 0 : clock.awake() - dialledAwake;
        // The paths' own reports would blame the peer or the network for time that this node has used.
        boolean ownDelay = timeLeft() == 0 && peersTime < timeout * 3 / 4;
        onGivenUp(
                destination.text(),
                ownDelay
                        ? Stream.concat(paths.stream(), Stream.of(ownDelay(peersTime)))
                                .toList()
                        : paths);
    }

    private PathReport slowStart() {
        return report(
                "unresolved",
                "the look-up did not finish within connect-timeout, "
                        + Limits.readable(worker.limits().connectTimeout()),
                "check the name server, and that this node's worker is not blocked or left unpolled");
    }

    private PathReport ownDelay(long peersTime) {
        return report(
                "local-delay",
                "the peer had only " + Limits.readable(peersTime) + " of connect-timeout, "
                        + Limits.readable(worker.limits().connectTimeout())
                        + "; this node spent the rest stalled, on the look-up or on earlier connects",
                "check that this node's worker is not blocked or left unpolled, or raise connect-timeout");
    }

    private static PathReport report(String code, String reason, String remedy) {
        return new PathReport("-", "-", "-", PathReport.Verdict.UNREACHABLE, code, reason, remedy, false);
    }

    private void abandon() {
        fail(new WeftException(ErrorCode.CLOSED, "the node was closed"));
    }

    private void closeLinks() {
        cancel();
        if (race != null) {
            race.cancel();
        }
    }

    private void end() {
        worker.whenClosing().remove(onNodeClosing);
        deadline.cancel();
    }
}
