package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.WeftException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The requests that a session has under way, by the number under which the peer answers them. Any thread. */
final class Slots {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition freed = lock.newCondition();
    private volatile @Nullable Request[] table = new Request[4];
    private int[] free = new int[table.length];
    private int freeCount;
    private int made;
    private @Nullable WeftException refusal;

    /** Gives {@code request} a slot, or returns false if none came free in time. It throws once they are closed. */
    boolean acquire(Request request, long waitNanos) throws InterruptedException {
        lock.lock();
        try {
            for (long left = waitNanos; refusal == null && isFull(); left = freed.awaitNanos(left)) {
                if (left <= 0) {
                    return false;
                }
            }
            if (refusal != null) {
                throw refusal;
            }
            if (freeCount == 0 && made == table.length) {
                free = new int[2 * made];
                table = Arrays.copyOf(table, 2 * made);
            }
            request.slot = freeCount > 0 ? free[--freeCount] : made++;
            table[request.slot] = request;
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Takes no lock, so it is sure to find only a request that has reached the caller's thread. */
    @Nullable
    Request get(int slot) {
        @Nullable Request[] known = table;
        return slot < known.length ? known[slot] : null;
    }

    /** Frees the slot of {@code request}, if it has one. */
    void release(Request request) {
        lock.lock();
        try {
            if (request.equals(table[request.slot])) {
                table[request.slot] = null;
                free[freeCount++] = request.slot;
                freed.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    int count() {
        lock.lock();
        try {
            return made - freeCount;
        } finally {
            lock.unlock();
        }
    }

    List<Request> all() {
        lock.lock();
        try {
            return Arrays.stream(table).filter(Objects::nonNull).toList();
        } finally {
            lock.unlock();
        }
    }

    /** Refuses further requests with {@code cause}, unless there is an earlier one. */
    void close(WeftException cause) {
        lock.lock();
        try {
            refusal = refusal == null ? cause : refusal;
            freed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    private boolean isFull() {
        return freeCount == 0 && made == Connection.MAX_OPERATIONS;
    }
}
