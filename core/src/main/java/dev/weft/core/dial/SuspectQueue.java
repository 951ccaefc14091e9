package dev.weft.core.dial;

import dev.weft.PathReport;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.path.Candidate;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The sessions to one worker of a peer whose links are silent. That worker may only be busy, and a handshake from each
 * would make it busier, so a few search at a time, until one of them has moved and so has shown a cut.
 */
final class SuspectQueue {
    private static final int MOST_AT_ONCE = 4;
    /** The other sessions on a path that is cut notice within this time. */
    private static final long OPEN_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A session that waits for its turn. */
    interface Member {
        /** Searches, and later calls {@link #remove}. */
        void tryAnyPath();
    }

    private final Set<Member> waiting = new LinkedHashSet<>();
    private final Set<Member> searching = new HashSet<>();
    private final LoopClock clock;
    private List<PathReport> lastSearch = List.of();
    private @Nullable Candidate cut;
    private long cutAt = -OPEN_NANOS;

    SuspectQueue(LoopClock clock) {
        this.clock = clock;
    }

    void add(Member member) {
        waiting.add(member);
        advance();
    }

    /** Returns whether it was still waiting. */
    boolean remove(Member member) {
        if (searching.remove(member)) {
            advance();
        }
        return waiting.remove(member);
    }

    /** Returns whether a session has just had to leave that wire, so that its silence is no pause of the peer. */
    boolean wasJustCut(Candidate path) {
        return cut != null && cut.isSameWire(path) && isOpen();
    }

    void onCut(Candidate left, Candidate taken) {
        cut = left.isSameWire(taken) ? null : left;
        cutAt = clock.awake();
        lastSearch = List.of();
        advance();
    }

    void onFruitless(List<PathReport> reports) {
        lastSearch = reports;
    }

    /** Returns what the last search found, for a session that ends before its turn. */
    List<PathReport> lastSearch() {
        return lastSearch;
    }

    private boolean isOpen() {
        return clock.awake() - cutAt < OPEN_NANOS;
    }

    private void advance() {
        while (!waiting.isEmpty() && (searching.size() < MOST_AT_ONCE || isOpen())) {
            Member next = waiting.iterator().next();
            waiting.remove(next);
            searching.add(next);
            next.tryAnyPath();
        }
    }
}
