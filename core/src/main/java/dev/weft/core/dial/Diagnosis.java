package dev.weft.core.dial;

import dev.weft.ErrorCode;
import dev.weft.core.path.Candidate;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Weighs what the searches for one lost or silent link have found, and says when that shows the peer to be dead. The
 * address that was dialled may belong to a proxy or a balancer, so it counts for less than the path that was in use.
 */
final class Diagnosis {
    /** A listener that has seen its link closed waits less than this for the dialler, so longer doubt saves nothing. */
    private static final long LONGEST_DOUBT = TimeUnit.SECONDS.toNanos(2);
    /** A packet may be lost, so a host that would refuse, were the peer dead, is asked this often. */
    private static final int SEARCHES_OF_A_SILENT_HOST = 3;
    /** A balancer that has led to each other server about this often would have led to the peer too. */
    private static final int ANSWERS_PER_STRANGER = 12;

    private static final int MOST_STRANGERS = 1024;

    /** Why the session must end. */
    record Verdict(ErrorCode code, String reason) {}

    private final Redial.Target target;
    private final Candidate lost;
    private final Set<UUID> strangers = new HashSet<>();
    private int strangerAnswers;
    private boolean closedByPeer;
    private long closedAt;
    private int searches;
    private boolean peerAnswered;
    private boolean hostGone;
    private boolean replaced;

    Diagnosis(Redial.Target target, Candidate lost) {
        this.target = target;
        this.lost = lost;
    }

    void onClosedByPeer() {
        closedByPeer = true;
        closedAt = target.worker().loop().clock().awake();
        searches = 0;
    }

    boolean wasClosedByPeer() {
        return closedByPeer;
    }

    void onSearch() {
        searches++;
        peerAnswered = false;
    }

    /** Returns the number of the search under way, counted from 1 and from the closing of the link. */
    int searches() {
        return searches;
    }

    void onAnswer(Candidate path, UUID node) {
        if (node.equals(target.known().peer().nodeId())) {
            peerAnswered = true;
            strangerAnswers = 0;
        } else if (target.mayBeBalanced(path)) {
            strangerAnswers++;
            if (strangers.size() < MOST_STRANGERS) {
                strangers.add(node);
            }
        }
    }

    /** Returns whether the last search found the lost path's host silent, where a paused process would have connected. */
    boolean isHostGone() {
        return hostGone;
    }

    boolean isPeerReplaced() {
        return replaced;
    }

    boolean showsPeerGone(Attempt attempt) {
        return closedByPeer && attempt.wasRefused() && wasUsed(attempt.candidate());
    }

    /** Takes the attempts of a search that had no winner, and why the link was lost. */
    Optional<Verdict> judge(List<Attempt> attempts, String cause) {
        Optional<Attempt> again = attempts.stream()
                .filter(attempt -> attempt.candidate().isSamePath(lost))
                .findFirst();
        Optional<Attempt> stranger =
                attempts.stream().filter(this::showsPeerReplaced).findFirst();
        hostGone = attempts.stream().noneMatch(Attempt::hasConnected)
                && again.filter(Attempt::isHostSilent).isPresent();
        replaced = stranger.isPresent() && !peerAnswered;
        if (peerAnswered || attempts.stream().anyMatch(Attempt::isUnfinished)) {
            return Optional.empty();
        }
        boolean isCertain = again.filter(attempt -> attempt.wasRefused() || showsPeerReplaced(attempt))
                        .isPresent()
                || (closedByPeer && target.worker().loop().clock().awake() - closedAt >= LONGEST_DOUBT);
        if (stranger.isPresent()) {
            return stranger.filter(attempt -> isCertain)
                    .map(attempt -> new Verdict(
                            ErrorCode.PEER_RESTARTED, attempt.failure().reason()));
        }
        if (!isCertain && again.filter(this::leavesDoubt).isPresent()) {
            return Optional.empty();
        }
        return attempts.stream()
                .filter(this::showsPeerGone)
                .findFirst()
                .map(refused -> new Verdict(
                        ErrorCode.PEER_GONE,
                        "the peer is gone: " + cause + ", and then "
                                + refused.failure().reason()));
    }

    /** A listener with too many handshakes takes a link and drops it. */
    private boolean leavesDoubt(Attempt again) {
        return again.hasConnected() || (again.isHostSilent() && searches < SEARCHES_OF_A_SILENT_HOST);
    }

    private boolean showsPeerReplaced(Attempt attempt) {
        return attempt.hasFailed()
                && attempt.failure().code().equals(Attempt.OTHER_NODE)
                && wasUsed(attempt.candidate())
                && (!target.mayBeBalanced(attempt.candidate())
                        || strangerAnswers >= ANSWERS_PER_STRANGER * strangers.size());
    }

    private boolean wasUsed(Candidate path) {
        return path.isSamePath(lost) || path.isSamePath(target.known().firstLink());
    }
}
