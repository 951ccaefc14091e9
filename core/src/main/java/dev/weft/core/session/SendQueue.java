package dev.weft.core.session;

import dev.weft.core.buffer.BufferPool;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The bounded queue by which other threads hand messages to a connection's worker. Any thread. */
final class SendQueue {
    enum Outcome {
        /** Queued, and the worker must be told. */
        FIRST,
        QUEUED,
        FULL,
        CLOSED
    }

    private final BufferPool pool;
    private final long limit;
    private @Nullable PendingSend first;
    private @Nullable PendingSend last;
    private long bytes;
    private int waiters;
    private volatile boolean occupied;
    private volatile boolean closed;
    /** Both of the above in one read, for {@code trySend}. */
    private volatile boolean openAndEmpty = true;

    SendQueue(BufferPool pool, long limit) {
        this.pool = pool;
        this.limit = limit;
    }

    boolean isEmpty() {
        return !occupied;
    }

    boolean isOpenAndEmpty() {
        return openAndEmpty;
    }

    boolean isClosed() {
        return closed;
    }

    /** Queues a message of any size if the queue is under its limit, or comes under it in time. */
    synchronized Outcome add(PendingSend send, long waitNanos) {
        if (isFull() && waitNanos > 0) {
            awaitRoom(waitNanos);
        }
        if (closed) {
            return Outcome.CLOSED;
        }
        if (isFull()) {
            return Outcome.FULL;
        }
        bytes += (long) send.size + PendingSend.OVERHEAD;
        PendingSend before = last;
        last = send;
        if (before != null) {
            before.next = send;
            return Outcome.QUEUED;
        }
        first = send;
        occupied = true;
        openAndEmpty = false;
        return Outcome.FIRST;
    }

    /** Empties the queue, and returns its first message, which leads to the rest. */
    synchronized @Nullable PendingSend takeAll() {
        PendingSend taken = first;
        first = null;
        last = null;
        bytes = 0;
        occupied = false;
        openAndEmpty = !closed;
        wakeWaiters();
        return taken;
    }

    /** Refuses further messages; those in the queue stay. */
    synchronized void close() {
        closed = true;
        openAndEmpty = false;
        wakeWaiters();
    }

    private boolean isFull() {
        return bytes >= (pool.isTight() ? Math.min(limit, Limits.TIGHT_BUFFER) : limit);
    }

    private synchronized void awaitRoom(long waitNanos) {
        long deadline = System.nanoTime() + waitNanos;
        waiters++;
        try {
            for (long left = waitNanos; isFull() && !closed && left > 0; left = deadline - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            waiters--;
        }
    }

    private synchronized void wakeWaiters() {
        if (waiters > 0) {
            notifyAll();
        }
    }
}
