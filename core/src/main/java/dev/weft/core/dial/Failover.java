package dev.weft.core.dial;

import dev.weft.PathReport;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.Timers;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Rank;
import dev.weft.core.session.Redialler;
import dev.weft.core.session.Session;
import dev.weft.core.session.WorkerContext;
import dev.weft.spi.Medium;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a dialled session on the best link that works. It searches when the link is lost or silent, and in its turn
 * while the link is worse than the best that was ever plausible.
 */
final class Failover implements Redialler, ReturnQueue.Member, SuspectQueue.Member {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long FIRST_PAUSE = SECOND / 50;
    private static final long LONGEST_PAUSE = SECOND / 2;
    /** A path that is lost within this time of moving back to it is flapping. */
    private static final long STABLE = 10 * SECOND;

    /** When a new link answers, the silent one gets this long to do so too: the peer may only have been paused. */
    private static final long LAST_CHANCE = SECOND / 10;
    /** With the peer's host saying that it is gone, silent paths get this long to show otherwise. */
    private static final long LAST_DOUBT = SECOND / 25;
    /** A listener whose link was closed does not wait long, so neither can a path that has answered. */
    private static final long LONGEST_GRACE_AFTER_CLOSE = SECOND / 4;

    /** A better path must answer this many searches in a row before the first session moves back. */
    private static final int ANSWERS_TO_RETURN = 2;

    private final WorkerContext worker;
    private final LoopClock clock;
    private final Redial.Target target;
    private final Timers.Timer nextSearch;
    private final Timers.Timer lastChance;

    @SuppressWarnings("NullAway.Init") // serve() follows the session's constructor, which needs this object.
    private Session session;

    @SuppressWarnings("NullAway.Init")
    private SharedPeer peer;

    private Candidate current;
    private Rank best;
    /** Present while the link is lost or silent. */
    private @Nullable Diagnosis trouble;

    private @Nullable ReturnQueue returnQueue;
    private @Nullable Standby standby;
    private @Nullable RailSearch railSearch;
    private @Nullable Redial search;
    /** The link that will take over, unless the silent one answers first. */
    private @Nullable Attempt successor;

    private String cause = "";
    private List<PathReport> lastSearch = List.of();
    private int fruitless;
    private int answersNeeded;
    private long lastRescue = -STABLE;
    private long returnedAt = -STABLE;
    private long holdDown = ReturnQueue.FIRST_INTERVAL;
    private long roundTrip;
    private boolean wasSilent;
    /** A rail was heard while the link was silent, so there is no pause to wait out. */
    private boolean wasCut;

    private boolean isStopped;

    Failover(WorkerContext worker, Greeting hello, String scheme, KnownPeer known, Candidate current, Rank best) {
        this.worker = worker;
        this.clock = worker.loop().clock();
        this.target = new Redial.Target(worker, hello, scheme, known);
        this.current = current;
        this.best = best;
        this.nextSearch = worker.loop().timers().create(this::onSearchDue);
        this.lastChance = worker.loop().timers().create(this::takeSuccessor);
    }

    void serve(Session session) {
        this.session = session;
        this.peer = SharedPeer.join(worker, target.known().peer().nodeId());
        joinStandby();
        settle();
    }

    @Override
    public void onLinkLost(String cause, boolean closedByPeer, long roundTripNanos) {
        if (!closedByPeer && clock.now() - lastRescue < SECOND) {
            // A path that passes handshakes and fails on data, as RDMA does past its MTU, would win every search.
            peer.history().onStalled(current);
        }
        if (trouble == null || (closedByPeer && successor == null)) {
            rescue(roundTripNanos);
        }
        this.cause = cause;
        if (closedByPeer) {
            Objects.requireNonNull(trouble).onClosedByPeer();
        }
        if (successor != null) {
            lastChance.start(0);
        } else if (peer.suspects(target).remove(this)) {
            tryAnyPath();
        }
    }

    @Override
    public void onSuspect(String cause, long roundTripNanos) {
        if (trouble == null) {
            rescue(roundTripNanos);
            this.cause = cause;
            wasSilent = true;
            session.ping();
        }
    }

    @Override
    public void onCut(String cause) {
        if (!wasCut) {
            rescue(0);
            this.cause = cause;
            wasSilent = true;
            wasCut = true;
            session.ping();
        }
    }

    @Override
    public void onCutDisproved() {
        wasCut = false;
    }

    @Override
    public void onBulk() {
        if (trouble == null && canBeCut() && RailSearch.isOffered(target, current)) {
            if (railSearch == null) {
                railSearch = new RailSearch(target, session);
            }
            railSearch.onBulk(current);
        }
    }

    @Override
    public void onAnswer() {
        // Rails find a cut long before the link counts as silent.
        if (trouble != null && !wasCut) {
            settle();
        }
    }

    @Override
    public boolean canBeCut() {
        Medium medium = current.local().medium();
        return medium != Medium.SHARED_MEMORY && medium != Medium.LOOPBACK;
    }

    @Override
    public boolean relyOnStandby() {
        return standby != null && standby.rely();
    }

    @Override
    public boolean isHostGone() {
        return trouble != null
                && trouble.isHostGone()
                && (search == null || search.attempts().stream().noneMatch(Attempt::hasConnected));
    }

    @Override
    public boolean isPeerReplaced() {
        return trouble != null && trouble.isPeerReplaced();
    }

    @Override
    public List<PathReport> lastSearch() {
        return lastSearch.isEmpty() && wasSilent ? peer.suspects(target).lastSearch() : lastSearch;
    }

    @Override
    public void stop() {
        callOff();
        leaveStandby();
        trouble = null;
        if (!isStopped) {
            isStopped = true;
            peer.leave();
        }
    }

    @Override
    public void tryBetterPaths(boolean anotherHasMoved) {
        answersNeeded = anotherHasMoved ? 1 : ANSWERS_TO_RETURN;
        searchForBetter();
    }

    private void callOff() {
        peer.suspects(target).remove(this);
        nextSearch.cancel();
        lastChance.cancel();
        if (railSearch != null) {
            railSearch.cancel();
        }
        if (successor != null) {
            successor.close();
            successor = null;
        }
        if (search != null) {
            search.cancel();
            search = null;
        }
        if (returnQueue != null) {
            returnQueue.remove(this);
            returnQueue = null;
        }
    }

    /** Carries on with the current link, and will look for a better one if there has been any. */
    private void settle() {
        callOff();
        trouble = null;
        fruitless = 0;
        wasSilent = false;
        wasCut = false;
        lastSearch = List.of();
        if (best.isBetterThan(current.rank())) {
            nextSearch.start(holdDown);
        }
    }

    private void rescue(long roundTripNanos) {
        callOff();
        if (trouble == null) {
            trouble = new Diagnosis(target, current);
        }
        roundTrip = Math.max(roundTrip / 2, roundTripNanos);
        long now = clock.now();
        holdDown = now - returnedAt < STABLE
                ? Math.min(2 * holdDown, ReturnQueue.LONGEST_INTERVAL)
                : ReturnQueue.FIRST_INTERVAL;
        returnedAt = -STABLE;
        // Links that die as soon as they are attached must not be redialled in a tight loop.
        nextSearch.start(lastRescue + FIRST_PAUSE - now);
    }

    private void onSearchDue() {
        if (trouble != null && session.hasChannel() && !wasCut) {
            peer.suspects(target).add(this);
        } else if (trouble != null) {
            tryAnyPath();
        } else if (returnQueue != null) {
            searchForBetter();
        } else {
            returnQueue = peer.returnQueue(target, current, best);
            returnQueue.add(this);
        }
    }

    @Override
    public void tryAnyPath() {
        Diagnosis diagnosis = Objects.requireNonNull(trouble);
        diagnosis.onSearch();
        long doubt = diagnosis.searches() * LAST_DOUBT + 4 * roundTrip;
        // Meanwhile the session carries nothing, and it can still move to a better path later.
        long grace = Math.min(
                worker.limits().pathTimeout() * 2 / 5 + 2 * roundTrip,
                diagnosis.wasClosedByPeer() ? LONGEST_GRACE_AFTER_CLOSE : Long.MAX_VALUE);
        search = new Redial(target, this::rescueAttempts, winner -> onRescueResult(diagnosis, winner))
                .startRescue(
                        fruitless,
                        race -> race.hurryAfter(diagnosis::showsPeerGone, doubt).settleWithin(grace),
                        diagnosis::onAnswer);
    }

    private List<Attempt> rescueAttempts(List<Candidate> plausible) {
        noteBest(plausible);
        List<Candidate> paths = new ArrayList<>(plausible);
        paths.sort(peer.history().stalledLast());
        if (wasSilent) {
            // A path that has fallen silent is probably a black hole; one that failed loudly answers or fails fast.
            paths.sort(Comparator.comparing(current::isSameWire).thenComparing(current::isSamePath));
        }
        RailSearch rails = railSearch;
        if (rails != null) {
            paths.sort(Comparator.comparing(path -> !rails.carries(path)));
        }
        if (paths.stream().noneMatch(target.known().firstLink()::isSamePath)) {
            // It may not carry the session, but it tells whether the peer has restarted.
            paths.add(target.known().firstLink());
        }
        return paths.stream().map(target::attempt).toList();
    }

    private void onRescueResult(Diagnosis diagnosis, Optional<Attempt> winner) {
        Redial finished = Objects.requireNonNull(search);
        search = null;
        if (winner.isPresent()) {
            successor = winner.get();
            if (session.hasChannel() && !wasCut && !peer.suspects(target).wasJustCut(current)) {
                lastChance.startAwake(LAST_CHANCE + roundTrip - finished.nanosSinceAnswer());
            } else {
                takeSuccessor();
            }
            return;
        }
        lastSearch = finished.reports();
        peer.suspects(target).onFruitless(lastSearch);
        peer.suspects(target).remove(this);
        Optional<Diagnosis.Verdict> verdict = diagnosis.judge(finished.attempts(), cause);
        if (verdict.isPresent() && !session.hasChannel()) {
            session.failUnlessDrained(verdict.get().code(), verdict.get().reason(), null);
        } else {
            nextSearch.start(Math.min(FIRST_PAUSE << Math.min(fruitless++, 10), LONGEST_PAUSE));
        }
    }

    private void takeSuccessor() {
        Attempt winner = successor;
        successor = null;
        if (winner == null || !winner.isConfirmed()) {
            peer.suspects(target).remove(this);
            nextSearch.start(0);
            return;
        }
        if (wasSilent) {
            peer.history().onStalled(current);
            peer.suspects(target).onCut(current, winner.candidate());
        }
        lastRescue = clock.now();
        session.onLinkAbandoned(cause);
        move(winner, "failover from " + current + ": " + cause);
    }

    private void searchForBetter() {
        search = new Redial(target, this::returnAttempts, this::onReturnResult).start();
    }

    private List<Attempt> returnAttempts(List<Candidate> plausible) {
        noteBest(plausible);
        return plausible.stream()
                .filter(path -> path.rank().isBetterThan(current.rank()) && !path.isSamePath(current))
                .map(path -> new Attempt(worker, path).withFullSizeProbe())
                .toList();
    }

    private void onReturnResult(Optional<Attempt> winner) {
        ReturnQueue queue = Objects.requireNonNull(returnQueue);
        search = null;
        if (winner.isEmpty()) {
            queue.onFailed(this);
        } else if (--answersNeeded > 0) {
            winner.get().close();
            nextSearch.start(ReturnQueue.FIRST_INTERVAL / 2);
        } else {
            queue.onMoved(this);
            returnedAt = clock.now();
            peer.history().forget(winner.get().candidate());
            move(winner.get(), "a better path answers");
        }
    }

    private void noteBest(List<Candidate> plausible) {
        if (!plausible.isEmpty() && plausible.get(0).rank().isBetterThan(best)) {
            best = plausible.get(0).rank();
        }
    }

    private void move(Attempt winner, String reason) {
        leaveStandby();
        current = winner.candidate();
        joinStandby();
        settle();
        session.moveTo(winner.channel(), winner.path(reason));
    }

    private void joinStandby() {
        if (canBeCut()) {
            standby = peer.standby(target, current);
            standby.add(session, target);
        }
    }

    private void leaveStandby() {
        if (standby != null) {
            standby.remove(session);
            standby = null;
        }
    }
}
