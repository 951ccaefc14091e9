package dev.weft.core.session;

import org.jspecify.annotations.Nullable;

/** Admits an application's messages to a session's send buffer, and keeps the promises about back-pressure. */
final class Sender {
    /** A long run of sends is written in pieces of this size, so that the peer can work meanwhile. */
    static final long FLUSH_SIZE = 64 << 10;

    private final WorkerContext worker;
    private final SendBuffer buffer;
    private final MutableCounters counters;
    private final SendQueue queue;
    private final long fullLimit;
    /** Turned off only by this connection's own sends, so that {@link #isWritable} keeps its word. */
    private boolean writable = true;

    /** Until the stream is this long, a message can change nothing but the counters. */
    private long nextReview;

    /** What has been taken from the queue, and is not yet in the send buffer. */
    private @Nullable PendingSend taken;

    private long receivedWhenWoken = -1;

    Sender(WorkerContext worker, SendBuffer buffer, MutableCounters counters) {
        this.worker = worker;
        this.buffer = buffer;
        this.counters = counters;
        this.fullLimit = worker.limits().sendBuffer();
        // The worker takes a whole queue at once, so two half queues can stand on top of the buffer.
        this.queue = new SendQueue(worker.pool(), fullLimit / 2);
    }

    /** Any thread. */
    SendQueue queue() {
        return queue;
    }

    long limit() {
        return worker.pool().isTight() ? Limits.TIGHT_BUFFER : fullLimit;
    }

    /** Returns whether nothing more will enter the send buffer. */
    boolean isExhausted() {
        return queue.isClosed() && queue.isEmpty();
    }

    /** Returns whether a message may be appended now. What other threads have queued must have been admitted first. */
    boolean isWritable() {
        if (!queue.isEmpty()) {
            block();
        }
        if (queue.isClosed()) {
            writable = false;
        }
        return writable;
    }

    boolean isPlainlyWritable() {
        return queue.isOpenAndEmpty() && writable;
    }

    /** Counts a message, and returns whether a {@link #review} is due. */
    boolean onAppended(int size) {
        counters.messagesSent++;
        counters.bytesSent += size;
        return buffer.end() >= nextReview;
    }

    void review(long unsent) {
        long room = limit() - buffer.buffered();
        if (room <= 0) {
            block();
        }
        // What a blocked link has not taken is tried again after another piece.
        nextReview = buffer.end() + Math.min(room, FLUSH_SIZE - unsent % FLUSH_SIZE);
    }

    /** Says that the session's service runs, so that the next message must request it again. */
    void onService() {
        nextReview = 0;
    }

    /** Takes what other threads have queued, if there is room for it. */
    void takeQueue() {
        if (taken == null && !queue.isEmpty() && buffer.buffered() < limit()) {
            taken = queue.takeAll();
        }
    }

    @Nullable
    PendingSend nextTaken() {
        PendingSend send = taken;
        if (send != null) {
            taken = send.next;
            send.next = null;
        }
        return send;
    }

    /** Returns, once for each spell of back-pressure, that it is over. */
    boolean becameWritable() {
        if (writable || buffer.buffered() > limit() / 2 || !queue.isEmpty() || queue.isClosed()) {
            return false;
        }
        writable = true;
        return true;
    }

    /**
     * Returns whether a paused application has been refused since the last message, though no room will ever come. It
     * may be waiting for {@code onWritable} to resume, as an echo does, and would never see the rest or the close.
     */
    boolean waitsInVain() {
        if (writable || !queue.isClosed() || receivedWhenWoken == counters.messagesReceived) {
            return false;
        }
        receivedWhenWoken = counters.messagesReceived;
        return true;
    }

    private void block() {
        if (writable) {
            writable = false;
            counters.backPressureEvents++;
        }
    }
}
