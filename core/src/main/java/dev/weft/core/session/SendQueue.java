package dev.weft.core.session;

import dev.weft.SendResult;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.memory.SendBudget;
import dev.weft.core.wire.Records;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The bounded queue by which other threads hand messages to a connection's worker. A message's memory is reserved before
 * it is copied, and passes to the worker with the message. Any thread.
 */
final class SendQueue {
    /** Up to this size a message is copied first, so that one turn at the lock does for it. */
    private static final int COPIED_FIRST = 1024;

    private final BufferPool pool;
    private final SendBudget.Share share;
    private final long limit;
    private final Runnable wakeWorker;
    private @Nullable PendingSend first;
    private @Nullable PendingSend last;
    private long bytes;
    /** Charged to the share for the queued messages. */
    private long charged;
    /** Charged to the share for messages to come, which spares most of them the budget's lock. */
    private long lease;

    private long takenCharge;
    private int waiters;
    /** What the waiters wait on. Waiting on the monitor would pin the carrier of a virtual thread before JDK 24. */
    private @Nullable CountDownLatch news;

    private boolean isSealed;
    private volatile long wanted;
    private volatile boolean refused;
    private volatile boolean owesWake;
    private volatile boolean occupied;
    private volatile boolean closed;
    /** Both of the above in one read, for {@code trySend}. */
    private volatile boolean openAndEmpty = true;

    SendQueue(BufferPool pool, SendBudget.Share share, long limit, Runnable wakeWorker) {
        this.pool = pool;
        this.share = share;
        this.limit = limit;
        this.wakeWorker = wakeWorker;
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

    /** Queues a message of any size, if the queue is under its limit and the budget has room. */
    SendResult offer(PendingSend send, Object source, int from, boolean borrowed) {
        long cost = Sender.cost(send.size, borrowed);
        if (send.size > COPIED_FIRST) {
            SendResult result;
            synchronized (this) {
                result = reserve(cost);
            }
            return result == SendResult.SENT ? fillAndAdd(send, source, from, borrowed, cost) : result;
        }
        fill(send, source, from, borrowed);
        boolean wasEmpty;
        synchronized (this) {
            SendResult result = reserve(cost);
            if (result != SendResult.SENT) {
                return result;
            }
            wasEmpty = link(send, cost);
        }
        return onAdded(wasEmpty);
    }

    /** Like the above, and waits for room. */
    SendResult offer(PendingSend send, Object source, int from, boolean borrowed, long waitNanos)
            throws InterruptedException {
        SendResult result = offer(send, source, from, borrowed);
        if (result != SendResult.BACK_PRESSURED) {
            return result;
        }
        long cost = Sender.cost(send.size, borrowed);
        result = awaitReservation(cost, waitNanos);
        return result == SendResult.SENT ? fillAndAdd(send, source, from, borrowed, cost) : result;
    }

    /** Queues a message even if there is no room, for a thread that cannot wait. It refuses only at the ceiling. */
    SendResult overdraw(PendingSend send, Object source, int from, boolean borrowed) {
        SendResult result = offer(send, source, from, borrowed);
        long cost = Sender.cost(send.size, borrowed);
        if (result != SendResult.BACK_PRESSURED || !share.overdraw(cost)) {
            return result;
        }
        noteRefusal();
        share.charge(cost);
        return fillAndAdd(send, source, from, borrowed, cost);
    }

    /** Queues an answer whatever the room, also after {@link #close}. It returns false after {@link #seal}. */
    boolean addAnswer(PendingSend send, QueuedRecord answer) {
        long cost = Sender.cost(send.size, true);
        send.payload = answer;
        boolean wasEmpty;
        synchronized (this) {
            if (isSealed) {
                return false;
            }
            if (lease < cost) {
                lease += share.lease(cost);
            }
            if (lease < cost) {
                share.charge(cost);
            } else {
                lease -= cost;
            }
            wasEmpty = link(send, cost);
        }
        onAdded(wasEmpty);
        return true;
    }

    /** Returns whether there will be no room to copy a message of this size until stalled peers let go of theirs. */
    boolean isCopyBarred(int size) {
        return share.isBarred(Sender.cost(size, false));
    }

    /** Notes that a caller was turned away, and is owed {@code onWritable}. */
    void noteRefusal() {
        if (!refused) {
            refused = true;
            wakeWorker.run();
        }
    }

    /** Returns whether {@link #noteRefusal} was called since the last call of this. */
    boolean takeRefusal() {
        boolean was = refused;
        if (was) {
            refused = false;
        }
        return was;
    }

    /** Returns the memory for which a thread waits; 0 if none does. */
    long wanted() {
        return wanted;
    }

    /** Empties the queue, and returns its first message, which leads to the rest. Worker's thread only. */
    synchronized @Nullable PendingSend takeAll() {
        PendingSend taken = first;
        first = null;
        last = null;
        bytes = 0;
        takenCharge = charged;
        charged = 0;
        occupied = false;
        openAndEmpty = !closed;
        if (waiters > 0) {
            wakeWaiters();
        }
        return taken;
    }

    /** Returns what had been charged for the last {@link #takeAll}, which is now the worker's to give back. */
    long takenCharge() {
        return takenCharge;
    }

    /** Gives back what was set aside for messages that have not come. */
    void returnLease() {
        long unused = takeLease();
        if (unused > 0) {
            share.charge(-unused);
        }
    }

    /** Refuses further messages; those in the queue stay. */
    synchronized void close() {
        closed = true;
        openAndEmpty = false;
        wakeWaiters();
    }

    /** Like {@link #close}, for answers too. */
    synchronized void seal() {
        isSealed = true;
        close();
    }

    synchronized void wakeWaiters() {
        wanted = 0;
        if (news != null) {
            news.countDown();
            news = null;
        }
    }

    /** Under the lock: returns {@code SENT} if the memory is now the caller's. */
    private SendResult reserve(long cost) {
        if (closed) {
            return SendResult.CLOSED;
        }
        if (bytes >= limit) {
            return SendResult.BACK_PRESSURED;
        }
        if (lease < cost) {
            long more = share.lease(cost);
            if (more == 0) {
                return SendResult.BACK_PRESSURED;
            }
            lease += more;
            share.forgive();
        }
        lease -= cost;
        return SendResult.SENT;
    }

    private SendResult awaitReservation(long cost, long waitNanos) throws InterruptedException {
        long began = System.nanoTime();
        countWaiters(1);
        try {
            while (true) {
                long left = waitNanos - (System.nanoTime() - began);
                CountDownLatch next;
                synchronized (this) {
                    SendResult result = reserve(cost);
                    if (result != SendResult.BACK_PRESSURED || waitNanos <= 0 || left <= 0) {
                        return result;
                    }
                    if (bytes < limit && (wanted == 0 || cost < wanted)) {
                        wanted = cost;
                        wakeWorker.run();
                    }
                    next = news == null ? new CountDownLatch(1) : news;
                    news = next;
                }
                var unused = next.await(left, TimeUnit.NANOSECONDS);
            }
        } finally {
            countWaiters(-1);
        }
    }

    private synchronized void countWaiters(int change) {
        waiters += change;
        if (waiters == 0) {
            wanted = 0;
        }
    }

    private SendResult fillAndAdd(PendingSend send, Object source, int from, boolean borrowed, long cost) {
        boolean isAdded = false;
        boolean wasEmpty;
        try {
            fill(send, source, from, borrowed);
            synchronized (this) {
                if (closed) {
                    return SendResult.CLOSED;
                }
                wasEmpty = link(send, cost);
                isAdded = true;
            }
        } finally {
            if (!isAdded) {
                send.dropPayload();
                share.charge(-cost - takeLease());
            }
        }
        return onAdded(wasEmpty);
    }

    private void fill(PendingSend send, Object source, int from, boolean borrowed) {
        if (send.size <= Records.MAX_INLINE) {
            send.payload = borrowed ? source : Sources.toArray(source, from, send.size);
            return;
        }
        OutboundTransfer transfer = new OutboundTransfer(pool);
        transfer.fill(source, from, send.size, borrowed);
        send.payload = transfer;
    }

    private synchronized long takeLease() {
        long unused = lease;
        lease = 0;
        return unused;
    }

    private SendResult onAdded(boolean wasEmpty) {
        if (wasEmpty || owesWake) {
            try {
                owesWake = false;
                wakeWorker.run();
            } catch (OutOfMemoryError e) {
                // The message is accepted, and leaves with the next one or at the session's next heartbeat.
                owesWake = true;
            }
        }
        return SendResult.SENT;
    }

    private boolean link(PendingSend send, long cost) {
        bytes += (long) send.size + PendingSend.OVERHEAD;
        charged += cost;
        PendingSend before = last;
        last = send;
        if (before != null) {
            before.next = send;
            return false;
        }
        first = send;
        occupied = true;
        openAndEmpty = false;
        return true;
    }
}
