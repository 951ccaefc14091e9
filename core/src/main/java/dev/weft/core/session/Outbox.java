package dev.weft.core.session;

import dev.weft.SendResult;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.BufferPool;
import dev.weft.core.wire.OperationRecords;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Takes the records of operations into the stream, behind the messages that were accepted before them. */
final class Outbox {
    /** A smaller answer does not count as one that could exhaust the node's memory. */
    private static final int LARGE_ANSWER = 256;

    private final EventLoop loop;
    private final BufferPool pool;
    private final Sender sender;
    private final SendQueue queue;
    private final OutboundPayloads payloads;
    private final DeliveryGate gate;
    private final SessionHooks session;
    private boolean isFinished;

    Outbox(WorkerContext worker, Sender sender, DeliveryGate gate, OutboundPayloads payloads, SessionHooks session) {
        this.loop = worker.loop();
        this.pool = worker.node().memory().pool();
        this.sender = sender;
        this.queue = sender.queue();
        this.gate = gate;
        this.payloads = payloads;
        this.session = session;
    }

    /** Returns what a copy of a payload must be charged to the {@link PayloadBudget}; 0 if it travels in its record. */
    static long costOf(int size) {
        return size > OperationRecords.MAX_INLINE ? OutboundTransfer.footprint(size, false) : 0;
    }

    /** Returns whether new requests are refused, in both directions. Any thread. */
    boolean isClosed() {
        return queue.isClosed();
    }

    /** Says that the stream has ended. */
    void finish() {
        isFinished = true;
    }

    boolean isFinished() {
        return isFinished;
    }

    boolean isAcknowledged(long place) {
        return place <= sender.buffer().acknowledged();
    }

    /** Gives a record a payload that is small enough to travel in it. Any thread. */
    void inline(OperationRecord record, Object source, int from, int size) {
        // On the worker the record enters the stream before the caller returns.
        boolean isPrompt = loop.isCurrentThread();
        record.source = isPrompt ? source : Sources.toArray(source, from, size);
        record.from = isPrompt ? from : 0;
        record.inlineSize = size;
        record.value = size;
    }

    /** Gives a record a copy of a payload, for which the caller has charged {@link #costOf} to {@code budget}. Any thread. */
    void copy(OperationRecord record, Object source, int from, int size, PayloadBudget budget) {
        long cost = costOf(size);
        if (cost == 0) {
            inline(record, source, from, size);
            return;
        }
        record.value = size;
        try {
            OutboundPayload payload = new OutboundPayload(new OutboundTransfer(pool), false);
            payload.whenReleased(() -> budget.charge(-cost));
            payload.transfer.fill(source, from, size, false);
            record.large = payload;
        } finally {
            if (record.large == null) {
                budget.charge(-cost);
            }
        }
    }

    /** Gives a record a large payload that stays in the application's memory. Any thread. */
    OutboundPayload lend(OperationRecord record, ByteBuffer[] parts, int size, boolean hasPlace) {
        OutboundPayload payload = new OutboundPayload(new OutboundTransfer(pool), hasPlace);
        payload.transfer.borrow(parts, size);
        record.value = size;
        record.large = payload;
        return payload;
    }

    /** Accepts a request as a message would be, but refuses it where that would fail the connection. Any thread. */
    SendResult request(OperationRecord record, long waitNanos) {
        if (loop.isCurrentThread()) {
            session.wake();
            if (!makeWay(record.length())) {
                return queue.isClosed() ? SendResult.CLOSED : SendResult.BACK_PRESSURED;
            }
            enter(record);
            sender.afterAppend(session);
            return SendResult.SENT;
        }
        PendingSend send = new PendingSend(loop, record.length(), false);
        if (!loop.callerMustNotWait()) {
            try {
                return queue.offer(send, new Queued(record), 0, true, waitNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        return queue.overdraw(send, new Queued(record), 0, true);
    }

    boolean hasRoomToRepeat() {
        return !sender.isFull();
    }

    /** Takes a request that was accepted earlier, and so also while the connection is closing. */
    void repeat(OperationRecord record) {
        session.wake();
        enter(record);
        sender.afterAppend(session);
    }

    /** Accepts a record whatever the room, since the slots bound their number. Any thread. */
    void answer(OperationRecord record) {
        if (loop.isCurrentThread()) {
            session.wake();
            if (record.value > LARGE_ANSWER || sender.isFull()) {
                gate.onLargeAnswer();
            }
            enter(record);
            sender.afterAppend(session);
        } else if (!queue.addAnswer(new PendingSend(loop, record.length(), false), new Queued(record))
                && record.large != null) {
            record.large.release();
        }
    }

    private boolean makeWay(int length) {
        try {
            return sender.makeWay(length);
        } catch (RuntimeException | Error e) {
            session.onFault(e);
            return false;
        }
    }

    /** If it throws, nothing was added. */
    private void enter(OperationRecord record) {
        OutboundPayload payload = record.large;
        if (isFinished || !record.isWanted()) {
            abandon(payload);
            return;
        }
        long end = sender.endAfter(record.length());
        if (payload != null) {
            payloads.prepare(payload, end);
        }
        sender.appendOperation(record);
        record.source = null;
        record.onEntered(end);
        if (payload != null) {
            try {
                payloads.add(payload);
            } catch (OutOfMemoryError e) {
                // The record cannot be taken back.
                session.onFault(e);
                payload.release();
            }
        }
    }

    private void abandon(@Nullable OutboundPayload payload) {
        if (payload != null && isFinished) {
            payload.release();
        } else if (payload != null) {
            payloads.abandon(payload);
            session.wake();
        }
    }

    private final class Queued extends QueuedRecord {
        private final OperationRecord record;

        Queued(OperationRecord record) {
            this.record = record;
        }

        @Override
        void enter() {
            Outbox.this.enter(record);
        }

        @Override
        void drop() {
            if (record.large != null) {
                record.large.release();
            }
        }
    }
}
