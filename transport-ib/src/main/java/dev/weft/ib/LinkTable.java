package dev.weft.ib;

import dev.weft.spi.PortContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An adapter's links: by index, and those that wait for room, for a later pass or for a time. */
final class LinkTable {
    private static final long IDLE_NANOS = 1_000_000_000;

    private final PortContext worker;
    private final List<@Nullable IbLink> byIndex = new ArrayList<>();
    private final ArrayDeque<Integer> freeIndices = new ArrayDeque<>();
    private final ArrayDeque<IbLink> waiting = new ArrayDeque<>();
    private final ArrayDeque<IbLink> owing = new ArrayDeque<>();
    /** Not among the timers, which make garbage: a busy link is always here. All wait equally long. */
    private final ArrayDeque<IbLink> idleChecks = new ArrayDeque<>();

    private final Map<IbLink, Long> deadlines = new LinkedHashMap<>();
    private long earliest;
    private boolean roomFreed;
    /** How many of {@link #owing} were there at the last pass. */
    private int owingLonger;

    LinkTable(PortContext worker) {
        this.worker = worker;
    }

    int add(IbLink link) {
        Integer index = freeIndices.poll();
        if (index == null) {
            byIndex.add(link);
            return byIndex.size() - 1;
        }
        byIndex.set(index, link);
        return index;
    }

    void remove(int index, IbLink link) {
        byIndex.set(index, null);
        freeIndices.add(index);
        cancelTimer(link);
    }

    /** Returns the link at an index, if the pair is that link's: a completion may outlast its link. */
    @Nullable
    IbLink find(int index, int queuePair) {
        IbLink link = index < byIndex.size() ? byIndex.get(index) : null;
        return link != null && link.queuePair() == queuePair ? link : null;
    }

    @Nullable
    IbLink search(int queuePair) {
        for (IbLink link : byIndex) {
            if (link != null && link.queuePair() == queuePair) {
                return link;
            }
        }
        return null;
    }

    void awaitRoom(IbLink link) {
        waiting.add(link);
    }

    void onRoomFreed() {
        roomFreed = true;
    }

    /** Leaves this pass and the next for a reply to carry the link's grant, which saves a message. */
    void serveLater(IbLink link) {
        owing.add(link);
    }

    void serveOwing() {
        while (owingLonger > 0) {
            owingLonger--;
            owing.remove().servePeer();
        }
        owingLonger = owing.size();
    }

    boolean hasWork() {
        return !owing.isEmpty() || (roomFreed && !waiting.isEmpty());
    }

    int resumeWaiting() {
        int count = roomFreed ? waiting.size() : 0;
        roomFreed = false;
        // A handler that closes the port polls, and so may take the rest.
        for (int i = 0; i < count && !waiting.isEmpty(); i++) {
            waiting.remove().resume();
        }
        return Math.min(count, 1);
    }

    void setTimer(IbLink link, long delayNanos) {
        long deadline = worker.nanoTime() + delayNanos;
        if (deadlines.isEmpty() || deadline - earliest < 0) {
            earliest = deadline;
        }
        deadlines.put(link, deadline);
    }

    void cancelTimer(IbLink link) {
        deadlines.remove(link);
    }

    /** Has the link give up what it does not use, in a while. It must not be waiting for that already. */
    void checkIdleLater(IbLink link) {
        link.idleCheckAt = worker.nanoTime() + IDLE_NANOS;
        idleChecks.add(link);
    }

    long nanosUntilDeadline() {
        return Math.min(nanosUntilTimer(), nanosUntilIdleCheck());
    }

    private long nanosUntilTimer() {
        return deadlines.isEmpty() ? Long.MAX_VALUE : Math.max(0, earliest - worker.nanoTime());
    }

    private long nanosUntilIdleCheck() {
        IbLink first = idleChecks.peek();
        return first == null ? Long.MAX_VALUE : Math.max(0, first.idleCheckAt - worker.nanoTime());
    }

    int runIdleChecks() {
        int count = 0;
        for (; nanosUntilIdleCheck() == 0; count++) {
            idleChecks.remove().giveUpWhatIsIdle();
        }
        return count;
    }

    int runTimers() {
        if (nanosUntilTimer() > 0) {
            return 0;
        }
        long now = worker.nanoTime();
        List<IbLink> due = new ArrayList<>();
        deadlines.forEach((link, deadline) -> {
            if (deadline - now <= 0) {
                due.add(link);
            }
        });
        due.forEach(deadlines::remove);
        earliest = now
                + deadlines.values().stream().mapToLong(it -> it - now).min().orElse(0);
        for (IbLink link : due) {
            // An earlier link's handler may have given this one a new timer.
            if (!deadlines.containsKey(link)) {
                link.onTimer();
            }
        }
        return due.size();
    }
}
