package dev.weft.core.dial;

import dev.weft.ErrorCode;
import dev.weft.PathReport;
import dev.weft.WeftException;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.LoopFuture;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Plan;
import dev.weft.core.plugin.Inventory;
import dev.weft.core.plugin.Transports;
import dev.weft.core.session.Limits;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Hello;
import dev.weft.spi.PeerText;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The start of both {@code connect} and {@code reach}: resolve the destination, and get one answer from the peer. It
 * also owns their deadline, which runs on real time from the application's call. That timer is started first and
 * cancelled last, so the future ends even if a step is lost to an error.
 *
 * <p>It may start from the node's cached reading of the host. If that leads nowhere, or into silence, it reads the host
 * and starts over if the paths have changed.
 */
abstract class Approach<T> {
    final WorkerContext worker;
    final Greeting hello;
    final RecentPlans recent;

    private final CompletableFuture<T> result;
    private final DialQueue queue;
    private final String peer;
    private final LoopClock clock;
    private final Timers.Timer deadline;
    private final Timers.Timer silence;
    private final boolean usesCache;
    private final Runnable onNodeClosing = this::abandon;
    private final long calledAt;
    /** Like {@link #calledAt}, by the host's own clock even in a simulation. */
    private final long askedNanos = System.nanoTime();

    /** Gives up the current step, and says what it was waiting for. */
    private Supplier<List<PathReport>> overdue = () -> List.of(slowStart());

    private @Nullable Destination destination;
    private @Nullable Race race;
    /** Tells from a later reading whether {@link #race} is still the one to run. */
    private Predicate<Destination> isSameRace = later -> true;

    private Basis basis = Basis.FRESH;
    /** The reports of a race that was lost while the host was being read. */
    private @Nullable List<PathReport> lost;

    private long dialledAwake = -1;
    /** Kept for the deadline, in case there is no memory to report it at once. */
    private volatile @Nullable Throwable failure;

    /** The reading of the host that the paths come from. */
    private enum Basis {
        CACHED,
        BEING_CHECKED,
        FRESH
    }

    /** @param peersWorker as in {@link Hello#worker} */
    Approach(WorkerContext worker, DialQueue queue, String peer, int peersWorker, boolean usesCache) {
        this.usesCache = usesCache;
        this.recent = queue.recent();
        this.silence = worker.loop().timers().create(() -> guarded(this::onSilence));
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

    /**
     * Races paths of {@code plan} for the time that is left, and gives up if none wins.
     *
     * @param planner gives the plan that a later reading of the host would lead to
     */
    final void race(
            Plan plan,
            Function<Destination, Plan> planner,
            List<Attempt> attempts,
            Attempt.Check check,
            BiConsumer<Race, Attempt> onWon) {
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
                        if (!finished.failures().isEmpty()) {
                            worker.node().transports().doubt();
                        }
                        onWon.accept(finished, winner.get());
                    } else {
                        onLost(plan.after(finished.failures()));
                    }
                }));
        race = started;
        isSameRace = later -> planner.apply(later).equals(plan);
        whenOverdue(() -> plan.after(started.giveUp()));
    }

    /** Says that the winner's link has a new owner, so that a failure no longer closes it. */
    final void releaseWinner() {
        race = null;
        basis = Basis.FRESH;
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
                Optional<Destination> known = usesCache ? recent.destination(worker.node(), peer) : Optional.empty();
                known.ifPresentOrElse(this::enqueue, () -> resolve(usesCache, this::enqueue));
            }
        } catch (Throwable e) {
            fail(e);
        }
    }

    /** Resolves the peer on a helper's thread, and carries on with {@code next} on the worker's. */
    private void resolve(boolean fromCache, Consumer<Destination> next) {
        worker.node().lookUps().execute(() -> {
            try {
                if (result.isDone()) {
                    worker.loop().execute(this::endAbandoned);
                    return;
                }
                Destination resolved = Destination.resolve(worker.node(), peer, scheme -> inventory(scheme, fromCache));
                worker.loop()
                        .execute(() -> guarded(() -> {
                            recent.remember(peer, resolved);
                            next.accept(resolved);
                        }));
            } catch (Throwable e) {
                failure = e;
                worker.loop().execute(() -> fail(e));
            }
        });
    }

    private Inventory inventory(String scheme, boolean fromCache) {
        Transports transports = worker.node().transports();
        Optional<Inventory> cached = fromCache ? transports.cached(scheme) : Optional.empty();
        return cached.orElseGet(() -> transports.read(scheme, askedNanos));
    }

    private void enqueue(Destination resolved) {
        destination = resolved;
        basis = resolved.inventory().beganAfter(askedNanos) ? Basis.FRESH : Basis.CACHED;
        whenOverdue(() -> resolved.firstLinks().rejected());
        queue.add(() -> guarded(() -> dial(resolved)));
    }

    private void dial(Destination resolved) {
        if (result.isDone()) {
            end();
            return;
        }
        if (dialledAwake < 0) {
            dialledAwake = clock.awake();
        }
        if (basis == Basis.CACHED) {
            silence.start(patience());
        }
        List<Attempt> attempts = resolved.firstLinks().candidates().stream()
                .map(path -> new Attempt(worker, path))
                .toList();
        race(
                resolved.firstLinks(),
                Destination::firstLinks,
                attempts,
                (path, welcome, answering) -> resolved.objection(path, welcome),
                (finished, winner) -> {
                    if (basis != Basis.FRESH && resolved.misses(winner)) {
                        // The device may be a tunnel that has just come up, which the connection must not leave.
                        isSameRace = later -> false;
                        winner.close();
                        onLost(List.of(slowStart()));
                    } else {
                        onFirstLink(
                                Objects.requireNonNull(destination),
                                winner,
                                attempts.stream().filter(Attempt::hasFailed).toList());
                    }
                });
    }

    private long patience() {
        return Math.min(worker.limits().pathTimeout(), worker.limits().connectTimeout() / 4);
    }

    /** A peer that is only far away or busy is no reason to read the host, until half of the time has gone. */
    private void onSilence() {
        boolean isUnderWay = race != null
                && race.attempts().stream().anyMatch(attempt -> !attempt.hasFailed() && attempt.hasConnected());
        if (isUnderWay && timeLeft() > worker.limits().connectTimeout() / 2) {
            silence.start(patience());
        } else {
            checkBasis();
        }
    }

    private void onLost(List<PathReport> paths) {
        if (basis == Basis.FRESH || timeLeft() == 0) {
            giveUp(paths);
        } else {
            lost = paths;
            whenOverdue(() -> paths);
            checkBasis();
        }
    }

    private void checkBasis() {
        if (basis == Basis.CACHED) {
            basis = Basis.BEING_CHECKED;
            resolve(false, this::onChecked);
        }
    }

    private void onChecked(Destination later) {
        if (basis != Basis.BEING_CHECKED) {
            return;
        }
        if (result.isDone()) {
            endAbandoned();
            return;
        }
        Destination earlier = Objects.requireNonNull(destination);
        basis = Basis.FRESH;
        destination = later;
        if (!isSameRace.test(later) || !later.firstLinks().equals(earlier.firstLinks())) {
            closeLinks();
            enqueue(later);
        } else if (lost != null) {
            giveUp(lost);
        }
    }

    /** Cleans up after a future that the caller has ended, unless a session has taken over. */
    private void endAbandoned() {
        if (race != null) {
            race.cancel();
        }
        end();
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
        silence.cancel();
    }
}
