package dev.weft.core.dial;

import dev.weft.ErrorCode;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.Peer;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Plan;
import dev.weft.core.path.Rank;
import dev.weft.core.session.Redialler;
import dev.weft.core.session.Session;
import dev.weft.core.session.WorkerContext;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.Medium;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a dialled session on the best link that works. It searches when the link is lost or silent, and now and then
 * while the link is worse than the best that was ever plausible.
 */
final class Failover implements Redialler {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long FIRST_PAUSE = SECOND / 50;
    private static final long LONGEST_PAUSE = SECOND / 2;
    private static final long FIRST_RETURN_INTERVAL = SECOND;
    private static final long LONGEST_RETURN_INTERVAL = 16 * SECOND;
    /** A path that is lost within this time of moving back to it is flapping. */
    private static final long STABLE = 10 * SECOND;

    /** When a new link answers, the silent one gets this long to do so too: the peer may only have been paused. */
    private static final long LAST_CHANCE = SECOND / 10;
    /** With the peer's host saying that it is gone, silent paths get this long to show otherwise. */
    private static final long LAST_DOUBT = SECOND / 25;

    /** A better path must answer this many searches in a row before the session moves back. */
    private static final int ANSWERS_TO_RETURN = 2;

    private enum Purpose {
        NONE,
        RESCUE,
        RETURN
    }

    private final WorkerContext worker;
    private final Greeting hello;
    private final String scheme;
    private final KnownPeer known;
    private final PathHistory history = new PathHistory();
    private final Timers.Timer nextSearch;
    private final Timers.Timer lastChance;

    @SuppressWarnings("NullAway.Init") // serve() follows the session's constructor, which needs this object.
    private Session session;

    private Candidate current;
    private Rank best;
    private Purpose purpose = Purpose.NONE;
    private String cause = "";
    private @Nullable Race race;
    /** The link that will take over, unless the silent one answers first. */
    private @Nullable Attempt successor;

    private List<PathReport> lastSearch = List.of();
    /** Rises when a search is called off, so that its late description is ignored. */
    private int search;

    private int fruitless;
    private int answers;
    private long lastRescue = -STABLE;
    private long returnedAt = -STABLE;
    private long holdDown = FIRST_RETURN_INTERVAL;
    private long returnInterval = FIRST_RETURN_INTERVAL;
    private long roundTrip;
    private boolean wasSilent;
    private boolean closedByPeer;
    private boolean hostGone;
    private boolean replaced;

    Failover(WorkerContext worker, Greeting hello, String scheme, KnownPeer known, Candidate current, Rank best) {
        this.worker = worker;
        this.hello = hello;
        this.scheme = scheme;
        this.known = known;
        this.current = current;
        this.best = best;
        this.nextSearch = worker.loop().timers().create(this::search);
        this.lastChance = worker.loop().timers().create(this::takeSuccessor);
    }

    void serve(Session session) {
        this.session = session;
        settle();
    }

    @Override
    public void onLinkLost(String cause, boolean closedByPeer) {
        if (!closedByPeer && worker.loop().clock().now() - lastRescue < SECOND) {
            // A path that passes handshakes and fails on data, as RDMA does past its MTU, would win every search.
            history.onStalled(current);
        }
        if (purpose != Purpose.RESCUE || (closedByPeer && successor == null)) {
            rescue(cause);
        }
        this.cause = cause;
        this.closedByPeer = closedByPeer;
        if (successor != null) {
            lastChance.start(0);
        }
    }

    @Override
    public void onSuspect(String cause) {
        if (purpose != Purpose.RESCUE) {
            rescue(cause);
            wasSilent = true;
            session.ping();
        }
    }

    @Override
    public boolean canBeCut() {
        Medium medium = current.local().medium();
        return medium != Medium.SHARED_MEMORY && medium != Medium.LOOPBACK;
    }

    private void rescue(String cause) {
        stop();
        roundTrip = Math.max(roundTrip / 2, session.roundTripNanos());
        this.cause = cause;
        purpose = Purpose.RESCUE;
        long now = worker.loop().clock().now();
        holdDown = now - returnedAt < STABLE ? Math.min(2 * holdDown, LONGEST_RETURN_INTERVAL) : FIRST_RETURN_INTERVAL;
        returnedAt = -STABLE;
        // Links that die as soon as they are attached must not be redialled in a tight loop.
        nextSearch.start(lastRescue + FIRST_PAUSE - now);
    }

    @Override
    public void onAnswer() {
        if (purpose == Purpose.RESCUE) {
            settle();
        }
    }

    @Override
    public boolean isHostGone() {
        return hostGone && (race == null || race.attempts().stream().noneMatch(Attempt::hasConnected));
    }

    @Override
    public boolean isPeerReplaced() {
        return replaced;
    }

    @Override
    public List<PathReport> lastSearch() {
        return lastSearch;
    }

    @Override
    public void stop() {
        purpose = Purpose.NONE;
        search++;
        nextSearch.cancel();
        lastChance.cancel();
        if (successor != null) {
            successor.close();
            successor = null;
        }
        if (race != null) {
            race.cancel();
            race = null;
        }
    }

    /** Carries on with the current link, and looks for a better one if there has been any. */
    private void settle() {
        stop();
        fruitless = 0;
        answers = 0;
        wasSilent = false;
        closedByPeer = false;
        hostGone = false;
        replaced = false;
        lastSearch = List.of();
        if (best.isBetterThan(current.rank())) {
            purpose = Purpose.RETURN;
            returnInterval = holdDown;
            nextSearch.start(returnInterval);
        }
    }

    private void search() {
        int mine = search;
        worker.loop().executeBlocking(() -> {
            NodeDescription local = worker.node().recentDescription(scheme);
            worker.loop().execute(() -> {
                if (mine == search) {
                    race(known.plan(worker.node(), local, known.welcome().address()));
                }
            });
        });
    }

    private void race(Plan plan) {
        List<Candidate> paths = new ArrayList<>(plan.candidates());
        if (!paths.isEmpty() && paths.get(0).rank().isBetterThan(best)) {
            best = paths.get(0).rank();
        }
        List<Attempt> attempts;
        if (purpose == Purpose.RETURN) {
            attempts = paths.stream()
                    .filter(path -> path.rank().isBetterThan(current.rank()) && !path.isSamePath(current))
                    .map(path -> new Attempt(worker, path).withFullSizeProbe())
                    .toList();
        } else {
            paths.sort(history.stalledLast());
            if (wasSilent) {
                // A path that has fallen silent is probably a black hole; one that failed loudly answers or fails fast.
                paths.sort(Comparator.comparing(current::isSameWire).thenComparing(current::isSamePath));
            }
            if (paths.stream().noneMatch(known.firstLink()::isSamePath)) {
                // It may not carry the session, but it tells whether the peer has restarted.
                paths.add(known.firstLink());
            }
            attempts = paths.stream()
                    .map(path -> new Attempt(worker, path)
                            .throughBalancer(!scheme.isEmpty() && path.isSamePath(known.firstLink())))
                    .toList();
        }
        // Each search gets longer, so that a slow path has its chance.
        long timeout = Math.min(
                Math.max(SECOND, 4 * worker.limits().pathTimeout()) * (1 + fruitless / 2),
                worker.limits().connectTimeout());
        race = new Race(
                worker,
                attempts,
                hello,
                (path, welcome, peer) -> objection(plan, path, welcome, peer),
                worker.loop().clock()::awake,
                timeout,
                winner -> onResult(plan, winner));
        race.hurryAfter(this::showsPeerGone, LAST_DOUBT + 4 * roundTrip);
    }

    private Optional<PathReport> objection(Plan plan, Candidate path, Welcome welcome, Peer peer) {
        return known.objection(path, welcome, peer).or(() -> {
            if (welcome.worker() != known.welcome().worker()) {
                return Optional.of(path.unreachable("other-worker", "it leads to another of the peer's workers", ""));
            }
            return plan.candidates().contains(path)
                    ? Optional.empty()
                    : Optional.of(
                            path.unreachable("disabled", "it may not carry messages", "see transports and interfaces"));
        });
    }

    private void onResult(Plan plan, Optional<Attempt> winner) {
        Race finished = Objects.requireNonNull(race);
        race = null;
        if (purpose == Purpose.RETURN) {
            onReturnResult(winner);
        } else if (winner.isPresent()) {
            successor = winner.get();
            if (session.hasChannel()) {
                lastChance.startAwake(LAST_CHANCE + 2 * roundTrip);
            } else {
                takeSuccessor();
            }
        } else {
            onNoRescue(plan, finished);
        }
    }

    private void takeSuccessor() {
        Attempt winner = successor;
        successor = null;
        if (winner == null || !winner.isConfirmed()) {
            nextSearch.start(0);
            return;
        }
        if (wasSilent) {
            history.onStalled(current);
        }
        lastRescue = worker.loop().clock().now();
        session.onLinkAbandoned(cause);
        move(winner, "failover from " + current + ": " + cause);
    }

    private boolean showsPeerGone(Attempt attempt) {
        return closedByPeer && attempt.wasRefused() && wasUsed(attempt.candidate());
    }

    private void onNoRescue(Plan plan, Race finished) {
        lastSearch = plan.after(finished.failures());
        List<Attempt> attempts = finished.attempts();
        hostGone = attempts.stream().noneMatch(Attempt::hasConnected)
                && attempts.stream().anyMatch(attempt -> attempt.isHostSilent() && wasUsed(attempt.candidate()));
        Optional<PathReport> stranger = attempts.stream()
                .filter(attempt -> attempt.hasFailed()
                        && attempt.failure().code().equals(Attempt.OTHER_NODE)
                        && wasUsed(attempt.candidate()))
                .map(Attempt::failure)
                .findFirst();
        replaced = stranger.isPresent();
        Optional<Attempt> refused =
                attempts.stream().filter(this::showsPeerGone).findFirst();
        if (replaced && !session.hasChannel()) {
            session.failUnlessDrained(
                    ErrorCode.PEER_RESTARTED, stranger.orElseThrow().reason(), null);
        } else if (refused.isPresent() && attempts.stream().noneMatch(Attempt::isUnfinished)) {
            session.failUnlessDrained(
                    ErrorCode.PEER_GONE,
                    "the peer is gone: " + cause + ", and then "
                            + refused.get().failure().reason(),
                    null);
        } else {
            nextSearch.start(Math.min(FIRST_PAUSE << Math.min(fruitless++, 10), LONGEST_PAUSE));
        }
    }

    private boolean wasUsed(Candidate path) {
        return path.isSamePath(current) || path.isSamePath(known.firstLink());
    }

    private void onReturnResult(Optional<Attempt> winner) {
        answers = winner.isPresent() ? answers + 1 : 0;
        if (answers == ANSWERS_TO_RETURN) {
            returnedAt = worker.loop().clock().now();
            history.forget(winner.orElseThrow().candidate());
            move(winner.orElseThrow(), "a better path answers");
        } else if (winner.isPresent()) {
            winner.get().close();
            nextSearch.start(FIRST_RETURN_INTERVAL / 2);
        } else {
            returnInterval = Math.min(returnInterval + returnInterval / 4, LONGEST_RETURN_INTERVAL);
            nextSearch.start(returnInterval);
        }
    }

    private void move(Attempt winner, String reason) {
        current = winner.candidate();
        settle();
        session.moveTo(winner.channel(), winner.path(reason));
    }
}
