package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.memory.SendBudget;
import dev.weft.core.wire.OperationRecords;
import dev.weft.core.wire.Records;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Accepts an application's messages, holds them until they are acknowledged, and keeps the promises about back-pressure. */
final class Sender {
    /** A long run of sends is written in pieces of this size, so that the peer can work meanwhile. */
    private static final long FLUSH_SIZE = 64 << 10;

    private static final long LONGEST_UNASKED = 256 << 10;
    /** The budget hears of smaller changes only together. */
    private static final long SMALLEST_SETTLEMENT = 2 << 10;
    /** Stands for a message of any size. */
    private static final long ANY_COST = SendBudget.FLOOR + 1;

    private final SendBuffer buffer;
    private final OutboundTransfers transfers;
    private final Recycler<OutboundTransfer> recycler;
    private final SendBudget.Share share;
    private final DeliveryGate gate;
    private final SendQueue queue;
    private final MutableCounters counters;
    private final long limit;

    /** What small messages may add before the limits are looked at again. */
    private long room;

    private long unflushed;
    private long ackInterval = LONGEST_UNASKED;
    /** What the share has been charged for the buffer and the transfers. */
    private long settled;
    /** Back-pressure is on, and {@code onWritable} is owed. */
    private boolean blocked;
    /** {@code isWritable} has said yes, which binds whatever other connections have taken since. */
    private boolean promised;

    /** The peer has been asked whether it is reading, in this wait for memory. */
    private boolean hasAskedPeer;

    /** What other threads have sent in this spell of back-pressure. */
    private long queuedWhileBlocked;

    private long lastCost;
    private long receivedWhenWoken = -1;
    /** What has been taken from the queue, and is not yet in the send buffer. */
    private @Nullable PendingSend taken;

    Sender(
            WorkerContext worker,
            SendBuffer buffer,
            OutboundTransfers transfers,
            SendBudget.Share share,
            DeliveryGate gate,
            MutableCounters counters,
            Runnable wake) {
        this.buffer = buffer;
        this.transfers = transfers;
        this.recycler = worker.outboundTransfers();
        this.share = share;
        this.gate = gate;
        this.counters = counters;
        this.limit = worker.limits().sendBuffer();
        // The worker takes a whole queue at once, so two half queues can stand on top of the buffer.
        this.queue = new SendQueue(worker.node().memory().pool(), share, limit / 2, wake);
    }

    /** Returns the memory that a message takes until it is acknowledged. */
    static long cost(int size, boolean borrowed) {
        return PendingSend.OVERHEAD + (size > Records.MAX_INLINE ? OutboundTransfer.footprint(size, borrowed) : size);
    }

    /** Any thread. */
    SendQueue queue() {
        return queue;
    }

    /** Returns the accepted bytes that the peer has not acknowledged. */
    long buffered() {
        return buffer.buffered() + transfers.bytes();
    }

    /** Returns whether nothing more will enter the send buffer. */
    boolean isExhausted() {
        return queue.isClosed() && queue.isEmpty();
    }

    /** Returns after how many bytes to ask for an acknowledgement: well before the room runs out, or at once if it has. */
    long ackInterval() {
        return blocked || queue.wanted() > 0 || queue.isClosed() ? 1 : ackInterval;
    }

    /** Returns whether a message may be appended without a look at the limits. */
    boolean hasRoom(int size) {
        return room > 0 && size <= Records.MAX_INLINE && queue.isOpenAndEmpty();
    }

    /** Returns whether a message is the first of its pass and so small that no limit applies, as a reply often is. */
    boolean isBelowEveryLimit(int size) {
        return unflushed == 0
                && settled + size <= SendBudget.FLOOR - PendingSend.OVERHEAD
                && buffer.buffered() == 0
                && !blocked
                && queue.isOpenAndEmpty();
    }

    /** Returns whether a message may be appended now, behind all that other threads have queued. */
    boolean admits(long cost) {
        admitQueued(promised);
        if (queue.isClosed()) {
            blocked = true;
            return false;
        }
        room = blocked || !queue.isEmpty() ? 0 : measureRoom(cost);
        if (room <= 0 && !promised) {
            block();
            return false;
        }
        return true;
    }

    /** Like {@link #admits}, for the next message whatever its size. */
    boolean isWritable() {
        promised = (room > 1 && queue.isOpenAndEmpty()) || admits(ANY_COST);
        return promised;
    }

    /** Makes way for a message that {@link #admits} has refused, or returns false at the ceiling. */
    boolean overdraw(long cost) {
        admitQueued(true);
        if (cost > SendBudget.FLOOR) {
            gate.onLargeSend();
        }
        return share.overdraw(cost);
    }

    /** Returns whether a request's record may be appended, which overdraws as a message would. */
    boolean makeWay(int length) {
        long cost = cost(length, false);
        return hasRoom(length) || isBelowEveryLimit(length) || admits(cost) || (!queue.isClosed() && overdraw(cost));
    }

    boolean isFull() {
        return buffer.buffered() >= limit;
    }

    /** Returns where the stream will end after one more record. */
    long endAfter(int length) {
        return buffer.end() + Records.LENGTH_SIZE + length;
    }

    /** If it throws, nothing was added. */
    void appendOperation(OperationRecord record) {
        buffer.appendOperation(record);
        if (record.kind < OperationRecords.CANCEL) {
            counters.messagesSent++;
            counters.bytesSent += record.large == null ? record.inlineSize : record.value;
        }
        use(record.length());
    }

    /** Returns the buffer for a message that is written in place; {@link #appendClaimed} follows. */
    SendBuffer buffer() {
        return buffer;
    }

    void appendClaimed(int size) {
        buffer.commit(size);
        count(size);
        promised = false;
    }

    /** Appends a copy of a message, or a borrowed {@code ByteBuffer} itself. If it throws, nothing was added. */
    void append(Object source, int from, int size, boolean borrowed) {
        if (size <= Records.MAX_INLINE) {
            buffer.appendMessage(source, from, size);
        } else {
            appendLarge(source, from, size, borrowed);
        }
        count(size);
        promised = false;
    }

    /** Makes {@code send} complete when the message that was appended last is acknowledged. */
    void await(PendingSend send) {
        buffer.awaited.add(send, buffer.end());
        room -= PendingSend.OVERHEAD;
        if (send.size > Records.MAX_INLINE) {
            transfers.awaitLast();
        }
    }

    /** Follows the application's appends: once they have used up their room, it looks at the limits. It throws nothing. */
    void afterAppend(SessionHooks session) {
        if (room <= 0) {
            try {
                if (review()) {
                    session.flush();
                }
            } catch (RuntimeException | Error e) {
                session.onFault(e);
            }
        }
    }

    /** Looks at the limits, and returns whether so much has been appended that it should be written now. */
    private boolean review() {
        settle();
        if (buffered() >= limit) {
            block();
        }
        if (unflushed < FLUSH_SIZE) {
            return false;
        }
        unflushed = 0;
        return true;
    }

    /** Says that the session's service runs, so that the next message must request it again. */
    void onService() {
        room = 0;
        unflushed = 0;
    }

    /** Moves what other threads have queued to the send buffer: if there is room for it, or else if {@code anyway}. */
    void admitQueued(boolean anyway) {
        if (queue.isEmpty() || taken != null || (buffered() >= limit && !anyway)) {
            return;
        }
        takeQueue();
        measureRoom(ANY_COST);
        for (PendingSend send; (send = taken) != null; ) {
            Object payload = Objects.requireNonNull(send.payload);
            if (payload instanceof OutboundTransfer transfer) {
                start(transfer);
                count(send.size);
            } else if (payload instanceof QueuedRecord record) {
                record.enter();
            } else {
                buffer.appendMessage(payload, 0, send.size);
                count(send.size);
            }
            queuedWhileBlocked += PendingSend.OVERHEAD + (long) send.size;
            // Only now, so that a failure leaves it where discard finds it.
            taken = send.next;
            send.next = null;
            send.payload = null;
            if (send.isAwaited) {
                await(send);
            }
        }
        room = 0;
        review();
    }

    /** Wakes the threads that wait for memory, and returns, once for each spell of back-pressure, that it is over. */
    boolean becameWritable() {
        settle();
        if (queue.takeRefusal()) {
            block();
        }
        if (queue.wanted() > 0 && hasMemory(queue.wanted(), queue.wanted())) {
            queue.wakeWaiters();
        }
        // A thread that waits in send takes all room as it comes, so the others get one message for each of its
        // buffers.
        if (blocked && queuedWhileBlocked >= 2 * limit && !queue.isClosed() && share.room(ANY_COST) > 0) {
            promised = true;
        } else if (!waitsOnlyForMemory() || !hasMemory(ANY_COST, lastCost)) {
            return false;
        }
        blocked = false;
        share.forgive();
        return true;
    }

    /** Returns whether it is the node's budget that holds a sender back, which no frame of this peer's may end. */
    boolean waitsForMemory() {
        return queue.wanted() > 0 || waitsOnlyForMemory();
    }

    /**
     * Returns whether a paused application has been refused since the last message, though no room will ever come. It
     * may be waiting for {@code onWritable} to resume, as an echo does, and would never see the rest or the close.
     */
    boolean waitsInVain() {
        if (!blocked || !queue.isClosed() || receivedWhenWoken == counters.messagesReceived) {
            return false;
        }
        receivedWhenWoken = counters.messagesReceived;
        return true;
    }

    /** Returns, once for each wait, that the peer should be asked: one that is reading gets memory that others do not. */
    boolean needsNewsOfPeer() {
        boolean asks = !hasAskedPeer;
        hasAskedPeer = waitsForMemory();
        return asks && hasAskedPeer && !share.isPeerReading();
    }

    /** Takes what is known of the peer, and returns whether that may let a waiting sender go on. */
    boolean setPeerReading(boolean reading) {
        if (reading == share.isPeerReading()) {
            return false;
        }
        share.setPeerReading(reading);
        return reading && waitsForMemory();
    }

    /** Returns whether it needs another tick. */
    boolean tick(long bytesToKeepSpeed) {
        buffer.freeAcknowledged();
        queue.returnLease();
        settle();
        return share.tick(bytesToKeepSpeed) || waitsForMemory();
    }

    /** Frees everything, and fails the futures of what was not acknowledged. It can be called again if it throws. */
    void discard(@Nullable WeftException failure) {
        queue.seal();
        if (failure != null) {
            transfers.discard();
            buffer.discard(failure);
            failTaken(failure);
            takeQueue();
            failTaken(failure);
        } else {
            buffer.freeAcknowledged();
            takeQueue();
            for (; taken != null; taken = taken.next) {
                taken.dropPayload();
            }
        }
        queue.returnLease();
        share.close();
        settle();
    }

    private void failTaken(WeftException failure) {
        for (PendingSend send; (send = taken) != null; ) {
            taken = send.next;
            send.next = null;
            send.dropPayload();
            send.fail(failure);
        }
    }

    private void takeQueue() {
        taken = queue.takeAll();
        settled += queue.takenCharge();
    }

    private void appendLarge(Object source, int from, int size, boolean borrowed) {
        OutboundTransfer transfer = recycler.take();
        transfer.fill(source, from, size, borrowed);
        try {
            start(transfer);
        } catch (RuntimeException | Error e) {
            transfer.bytes.release();
            throw e;
        }
        lastCost = transfer.footprint();
        if (!borrowed) {
            gate.onLargeSend();
        }
        room = 0;
    }

    private void start(OutboundTransfer transfer) {
        int eager = transfers.eagerPartOf(transfer.size);
        transfer.start(buffer.end(), buffer.end() + Records.DESCRIPTOR_SIZE, eager);
        buffer.appendDescriptor(Records.descriptor(transfer.size, eager));
        transfers.add(transfer);
    }

    private void count(int size) {
        counters.messagesSent++;
        counters.bytesSent += size;
        use(size);
    }

    private void use(int size) {
        room -= Records.LENGTH_SIZE + size;
        unflushed += Records.LENGTH_SIZE + size;
    }

    private long measureRoom(long cost) {
        long memory = share.room(cost);
        // Chunk sizes lie up to eight times apart.
        buffer.limitChunks(memory / 8);
        ackInterval = Math.min(LONGEST_UNASKED, Math.min(limit, memory + settled) / 4 + 1);
        return Math.min(Math.min(memory, limit - buffered()), Math.max(2, FLUSH_SIZE - unflushed));
    }

    private boolean waitsOnlyForMemory() {
        // A little over half, so that the descriptors of two messages of a quarter each do not hold back the next two.
        return blocked && buffered() <= limit / 2 + limit / 64 && queue.isOpenAndEmpty();
    }

    /** Returns whether there is room for {@code cost}, and else joins the line for what will probably be needed. */
    private boolean hasMemory(long cost, long expected) {
        if (share.room(cost) > 0) {
            return true;
        }
        share.awaitTurn(expected);
        return share.room(cost) > 0;
    }

    private void settle() {
        long footprint = buffer.footprint() + transfers.footprint();
        if (Math.abs(footprint - settled) >= SMALLEST_SETTLEMENT || (footprint == 0 && settled != 0)) {
            long change = footprint - settled;
            settled = footprint;
            share.charge(change);
        }
    }

    private void block() {
        room = 0;
        if (!blocked) {
            blocked = true;
            queuedWhileBlocked = 0;
            counters.backPressureEvents++;
        }
    }
}
