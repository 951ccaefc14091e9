package dev.weft.core.dial;

import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.Peer;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Plan;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Welcome;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One search for another link to the worker that holds a session: it describes this host, plans, and races. */
final class Redial {
    private static final long SHORTEST_TIMEOUT = TimeUnit.SECONDS.toNanos(1);
    /** Reading the host can take commands to an adapter's firmware, so searches for many peers share a reading. */
    private static final long OLDEST_DESCRIPTION = TimeUnit.SECONDS.toNanos(1);

    /**
     * What every search of one session starts from.
     *
     * @param scheme that of the URI that was dialled; empty for a node address
     */
    record Target(WorkerContext worker, Greeting hello, String scheme, KnownPeer known) {
        boolean mayBeBalanced(Candidate path) {
            return !scheme.isEmpty() && path.isSamePath(known.firstLink());
        }

        Attempt attempt(Candidate path) {
            return new Attempt(worker, path).throughBalancer(mayBeBalanced(path));
        }
    }

    private final Target target;
    private final WorkerContext worker;
    private final Function<List<Candidate>, List<Attempt>> choose;
    private final Consumer<Optional<Attempt>> onResult;
    private Consumer<Race> rules = race -> {};
    private BiConsumer<Candidate, UUID> onAnswer = (path, node) -> {};
    private Plan plan = new Plan(List.of(), List.of(), false);
    private @Nullable Race race;
    private boolean isCancelled;

    /** {@code choose} gets the plausible paths, best first, and {@code onResult} the winner, whose link it must close. */
    Redial(Target target, Function<List<Candidate>, List<Attempt>> choose, Consumer<Optional<Attempt>> onResult) {
        this.target = target;
        this.worker = target.worker();
        this.choose = choose;
        this.onResult = onResult;
    }

    /** Starts a search that nobody waits for. */
    Redial start() {
        long notBefore = System.nanoTime() - OLDEST_DESCRIPTION;
        return start(0, () -> worker.node().transports().describe(target.scheme(), notBefore));
    }

    /**
     * Starts a search for a session that cannot send.
     *
     * @param fruitless how many went before it; later ones last longer, so that a slow path has its chance
     * @param rules adjusts the race before it starts
     * @param onAnswer hears of each node that answers
     */
    Redial startRescue(int fruitless, Consumer<Race> rules, BiConsumer<Candidate, UUID> onAnswer) {
        this.rules = rules;
        this.onAnswer = onAnswer;
        return start(fruitless, () -> worker.node().recentDescription(target.scheme()));
    }

    private Redial start(int fruitless, Supplier<NodeDescription> describe) {
        long timeout = Math.min(
                Math.max(SHORTEST_TIMEOUT, 4 * worker.limits().pathTimeout()) * (1 + fruitless / 2),
                worker.limits().connectTimeout());
        worker.loop().executeBlocking(() -> {
            try {
                NodeDescription local = describe.get();
                worker.loop().execute(() -> race(local, timeout));
            } catch (RuntimeException | Error e) {
                // Without a result there would never be another search.
                worker.loop().execute(this::endUnstarted);
                throw e;
            }
        });
        return this;
    }

    void cancel() {
        isCancelled = true;
        if (race != null) {
            race.cancel();
        }
    }

    List<Attempt> attempts() {
        return race == null ? List.of() : race.attempts();
    }

    /** Returns why each path was ruled out or has failed. */
    List<PathReport> reports() {
        return plan.after(race == null ? List.of() : race.failures());
    }

    /** Returns for how long a path has been confirmed, once there is a winner. */
    long nanosSinceAnswer() {
        return Objects.requireNonNull(race).nanosSinceAnswer();
    }

    private void race(NodeDescription local, long timeout) {
        if (isCancelled) {
            return;
        }
        try {
            KnownPeer known = target.known();
            plan = known.plan(worker.node(), local, known.welcome().address());
            race = new Race(
                    worker,
                    choose.apply(plan.candidates()),
                    target.hello(),
                    this::objection,
                    worker.loop().clock()::awake,
                    timeout,
                    onResult);
            rules.accept(race);
        } finally {
            endUnstarted();
        }
    }

    private void endUnstarted() {
        if (race == null && !isCancelled) {
            onResult.accept(Optional.empty());
        }
    }

    private Optional<PathReport> objection(Candidate path, Welcome welcome, Peer peer) {
        onAnswer.accept(path, peer.nodeId());
        return target.known().objection(path, welcome, peer).or(() -> {
            if (welcome.worker() != target.known().welcome().worker()) {
                return Optional.of(path.unreachable("other-worker", "it leads to another of the peer's workers", ""));
            }
            return plan.candidates().contains(path)
                    ? Optional.empty()
                    : Optional.of(
                            path.unreachable("disabled", "it may not carry messages", "see transports and interfaces"));
        });
    }
}
