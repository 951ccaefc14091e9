package dev.weft.core.datagram;

import dev.weft.spi.PortContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Knows which links need attention: those with work now, and a heap of those with a deadline. An idle link is in
 * neither. A deadline that moves later is left as it is, and the link sets the real one when it is woken early.
 */
final class Scheduler {
    static final long NEVER = Long.MAX_VALUE;

    private final PortContext context;
    private final LongSupplier recentNanos;
    private final long origin;
    private final ArrayDeque<Entry> ready = new ArrayDeque<>();
    private final List<Entry> heap = new ArrayList<>();
    private long lastRead;
    private boolean isPutOff;

    /** Something that can be on the scheduler. */
    abstract static class Entry {
        private long deadline = NEVER;
        private int index;
        private boolean isReady;

        /** Does whatever is due. It may be called when nothing is. */
        abstract void attend(long now);
    }

    Scheduler(PortContext context, LongSupplier recentNanos) {
        this.recentNanos = recentNanos;
        this.context = context;
        this.origin = context.nanoTime();
    }

    /** Returns the time since the port opened, which, unlike the node's clock, is never negative and never wraps. */
    long now() {
        lastRead = context.nanoTime() - origin;
        return lastRead;
    }

    /** Returns {@link #now} as of a few passes ago at most, and costs no reading of the clock. */
    long recently() {
        return Math.max(lastRead, recentNanos.getAsLong() - origin);
    }

    void soon(Entry entry) {
        if (!entry.isReady) {
            entry.isReady = true;
            ready.add(entry);
        }
    }

    void noLaterThan(Entry entry, long deadline) {
        if (deadline >= entry.deadline) {
            return;
        }
        if (entry.deadline == NEVER) {
            entry.index = heap.size();
            heap.add(entry);
        }
        entry.deadline = deadline;
        int at = entry.index;
        for (; at > 0 && heap.get((at - 1) / 2).deadline > deadline; at = (at - 1) / 2) {
            place(heap.get((at - 1) / 2), at);
        }
        place(entry, at);
    }

    /** Drops the entry's deadline, so that an ended link holds no memory until then. */
    void cancel(Entry entry) {
        if (entry.deadline != NEVER) {
            noLaterThan(entry, Long.MIN_VALUE);
            removeEarliest();
        }
    }

    boolean hasReady() {
        return !ready.isEmpty();
    }

    long nanosUntilDeadline() {
        return heap.isEmpty() ? NEVER : Math.max(0, heap.get(0).deadline - now());
    }

    /**
     * Attends to all that is due, and returns how many had work rather than a deadline. Just after packets, a reply
     * may be waiting to leave, so deadlines are left to the next call, though never twice in a row.
     */
    int run(boolean afterPackets) {
        isPutOff = afterPackets && !isPutOff && ready.isEmpty();
        if (isPutOff || (ready.isEmpty() && (heap.isEmpty() || heap.get(0).deadline > recently()))) {
            return 0;
        }
        int events = ready.size();
        long now = now();
        while (!heap.isEmpty() && heap.get(0).deadline <= now) {
            soon(removeEarliest());
        }
        for (int left = ready.size(); left > 0; left--) {
            Entry entry = ready.remove();
            entry.isReady = false;
            entry.attend(now);
        }
        return events;
    }

    private Entry removeEarliest() {
        Entry earliest = heap.get(0);
        Entry moved = heap.remove(heap.size() - 1);
        if (!heap.isEmpty()) {
            int at = 0;
            for (int child = 1; child < heap.size(); child = 2 * at + 1) {
                if (child + 1 < heap.size() && heap.get(child + 1).deadline < heap.get(child).deadline) {
                    child++;
                }
                if (heap.get(child).deadline >= moved.deadline) {
                    break;
                }
                place(heap.get(child), at);
                at = child;
            }
            place(moved, at);
        }
        earliest.deadline = NEVER;
        return earliest;
    }

    private void place(Entry entry, int index) {
        heap.set(index, entry);
        entry.index = index;
    }
}
