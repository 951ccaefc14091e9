package dev.weft.core.session;

import dev.weft.WeftException;

/** Admits an application's messages to a session's send buffer, and keeps the promises about back-pressure. */
final class Outlet {
    /** A long run of sends is written in pieces of this size, so that the peer can work meanwhile. */
    static final long FLUSH_SIZE = 64 << 10;

    private final Session session;
    private final WorkerContext worker;
    private final SendBuffer buffer;
    private final Tally tally;
    private final SendQueue queue;
    private final long fullLimit;
    /** Turned off only by this connection's own sends, so that {@link #isWritable} keeps its word. */
    private boolean writable = true;

    /** Until the stream is this long, a message can change nothing but the counters. */
    private long nextReview;

    private long receivedWhenWoken = -1;

    Outlet(Session session, WorkerContext worker, SendBuffer buffer, Tally tally) {
        this.session = session;
        this.worker = worker;
        this.buffer = buffer;
        this.tally = tally;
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

    /** Returns whether a message may be appended now, behind all that other threads have queued. */
    boolean isWritable() {
        return queue.isOpenAndEmpty() ? writable : isWritableBehindQueue();
    }

    private boolean isWritableBehindQueue() {
        if (!queue.isEmpty()) {
            admitQueued();
            if (!queue.isEmpty()) {
                block();
            }
        }
        if (queue.isClosed()) {
            writable = false;
        }
        return writable;
    }

    void onAppended(int size) {
        tally.messagesSent++;
        tally.bytesSent += size;
        if (buffer.end() >= nextReview) {
            review();
        }
    }

    private void review() {
        long room = limit() - buffer.buffered();
        if (room <= 0) {
            block();
        }
        session.requestService();
        if (session.transmitter.unsent() >= FLUSH_SIZE) {
            session.transmitData();
        }
        // What a blocked link has not taken is tried again after another piece.
        nextReview = buffer.end() + Math.min(room, FLUSH_SIZE - session.transmitter.unsent() % FLUSH_SIZE);
    }

    /** Says that the session's service runs, so that the next message must request it again. */
    void onService() {
        nextReview = 0;
    }

    void admitQueued() {
        if (queue.isEmpty() || buffer.buffered() >= limit() || session.hasFailed()) {
            return;
        }

        for (PendingSend send = queue.takeAll(); send != null; ) {
            PendingSend next = send.next;
            send.next = null;
            if (session.hasFailed()) {
                buffer.await(send, Long.MAX_VALUE);
            } else {
                admit(send);
            }
            send = next;
        }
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
        if (writable || !queue.isClosed() || receivedWhenWoken == tally.messagesReceived) {
            return false;
        }
        receivedWhenWoken = tally.messagesReceived;
        return true;
    }

    void admit(PendingSend send) {
        try {
            buffer.append(send);
            onAppended(send.size);
        } catch (WeftException e) {
            session.fail(e);
        }
    }

    private void block() {
        if (writable) {
            writable = false;
            tally.backPressureEvents++;
        }
    }
}
