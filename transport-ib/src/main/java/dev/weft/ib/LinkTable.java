package dev.weft.ib;

import dev.weft.spi.PortContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An adapter's links: by index, those that wait for room, and those that wait for a time. */
final class LinkTable {
    private final PortContext worker;
    private final List<@Nullable IbLink> byIndex = new ArrayList<>();
    private final ArrayDeque<Integer> freeIndices = new ArrayDeque<>();
    private final ArrayDeque<IbLink> waiting = new ArrayDeque<>();
    private final Map<IbLink, Long> deadlines = new LinkedHashMap<>();
    private long earliest;
    private boolean roomFreed;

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

    /** Returns the link at an index, which a peer may have made up, if the pair is that link's. */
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

    boolean canResume() {
        return roomFreed && !waiting.isEmpty();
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

    long nanosUntilDeadline() {
        return deadlines.isEmpty() ? Long.MAX_VALUE : Math.max(0, earliest - worker.nanoTime());
    }

    /** Runs the timers that are due; {@code drained} says that this pass emptied the completion queue. */
    int runTimers(boolean drained) {
        if (nanosUntilDeadline() > 0) {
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
                link.onTimer(drained);
            }
        }
        return due.size();
    }
}
