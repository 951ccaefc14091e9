package dev.weft.core.dial;

import dev.weft.core.loop.Timers;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * The sessions that have fallen back to one path to one peer, and want the same better one. They search one at a time,
 * ever more rarely. Each that moves lets two more try, so all follow quickly, and few try in vain if room runs out.
 */
final class ReturnQueue {
    static final long FIRST_INTERVAL = TimeUnit.SECONDS.toNanos(1);
    static final long LONGEST_INTERVAL = 16 * FIRST_INTERVAL;

    private static final int MOST_AT_ONCE = 16;

    /** A session that waits for its turn. */
    interface Member {
        /** Searches, and later calls {@link #onMoved}, {@link #onFailed} or {@link #remove}. */
        void tryBetterPaths(boolean anotherHasMoved);
    }

    private final Set<Member> waiting = new LinkedHashSet<>();
    private final Set<Member> searching = new HashSet<>();
    private final Timers.Timer pause;
    private final Runnable onEmpty;
    private long interval = FIRST_INTERVAL;

    ReturnQueue(Timers timers, Runnable onEmpty) {
        this.pause = timers.create(this::scout);
        this.onEmpty = onEmpty;
    }

    void add(Member member) {
        waiting.add(member);
        if (!pause.isRunning()) {
            scout();
        }
    }

    void remove(Member member) {
        waiting.remove(member);
        searching.remove(member);
        if (searching.isEmpty() && waiting.isEmpty()) {
            pause.cancel();
            onEmpty.run();
        } else if (searching.isEmpty() && !pause.isRunning()) {
            pause.start(interval);
        }
    }

    void onFailed(Member member) {
        searching.remove(member);
        waiting.add(member);
        if (!pause.isRunning()) {
            interval = Math.min(interval + interval / 4, LONGEST_INTERVAL);
            pause.start(interval);
        }
    }

    /** Says that a member is about to move, and then to be removed. */
    void onMoved(Member member) {
        searching.remove(member);
        interval = FIRST_INTERVAL;
        for (int i = 0; i < 2 && !pause.isRunning() && searching.size() < MOST_AT_ONCE; i++) {
            startNext(true);
        }
    }

    private void scout() {
        if (searching.isEmpty()) {
            startNext(false);
        }
    }

    private void startNext(boolean anotherHasMoved) {
        if (!waiting.isEmpty()) {
            Member next = waiting.iterator().next();
            waiting.remove(next);
            searching.add(next);
            next.tryBetterPaths(anotherHasMoved);
        }
    }
}
