package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.WeftException;
import dev.weft.core.wire.OperationRecords;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A session's calls and remote accesses, in both directions. Each request and each answer is a record in the ordered
 * stream, which is what makes it happen once. A large payload is a transfer that no other waits for. This joins the parts;
 * a session makes it when it is first needed.
 */
final class Operations {
    /** More than a peer that follows the rules can leave open. */
    static final int MOST_TRANSFERS = 8 * Connection.MAX_OPERATIONS;

    final Requester requester;
    final Regions regions;
    final DirectLanes directLanes;
    final DirectAccesses direct;
    final Settlement settlement;
    final InboundPayloads inbound;
    final OutboundPayloads outbound = new OutboundPayloads();

    // Apart, since the gate overlooks a share that requests have overdrawn, and it alone bounds the replies.
    private final PayloadBudget requestBudget;
    private final PayloadBudget replyBudget;

    private final Slots slots = new Slots();
    private final ServedSlots served;
    private final Outbox outbox;
    private final Answers answers;
    private final CallServer calls;
    private final MemoryServer memory;
    private final HeldRequests held;
    private final MessageView view;
    private final SessionStats stats;
    private boolean hasInputEnded;

    /** Any thread. */
    Operations(
            WorkerContext worker,
            SessionStats stats,
            Lanes lanes,
            MessageSizes sizes,
            Sender sender,
            DeliveryGate gate,
            Callbacks handler,
            MessageView view,
            SessionHooks session) {
        this.stats = stats;
        this.view = view;
        requestBudget = new PayloadBudget(worker.node().memory().sending(), session::wake);
        replyBudget = new PayloadBudget(worker.node().memory().sending(), session::wake);
        inbound = new InboundPayloads(worker, session::wake);
        outbox = new Outbox(worker, sender, gate, outbound, session);
        answers = new Answers(worker, slots, outbox, inbound, outbound, gate, stats, session);
        regions = new Regions(worker, this::offer, session);
        directLanes = new DirectLanes(worker.loop(), lanes, regions.all(), stats.counters, session);
        direct = new DirectAccesses(worker.loop(), directLanes, slots, outbox, answers, stats.counters, session);
        settlement = new Settlement(directLanes, direct, session);
        requester = new Requester(worker.loop(), slots, outbox, requestBudget, answers, direct, session);
        served = new ServedSlots(outbox);
        held = new HeldRequests(worker.node().memory().receiving().newAccount(session::wake), served, outbox);
        ServedCall.Context context = new ServedCall.Context(worker.loop(), served, outbox, replyBudget, sizes);
        calls = new CallServer(context, inbound, handler, view, stats.counters);
        memory = new MemoryServer(regions, served, outbox, inbound, outbound, stats.counters);
    }

    /** Takes a record of the peer's; {@code isPrompt} says that it has only just arrived. */
    void onRecord(MessageView record, boolean isPrompt) {
        long head = record.size() >= OperationRecords.HEAD_SIZE ? record.getLong(0) : 0;
        int kind = OperationRecords.kindOf(head);
        if (record.size() < OperationRecords.HEAD_SIZE + OperationRecords.fieldsOf(kind) * Long.BYTES) {
            throw Faults.protocol("the peer sent a record that is cut short");
        }
        record.skip(OperationRecords.HEAD_SIZE);
        int slot = OperationRecords.slotOf(head);
        boolean mayBeLarge =
                kind == OperationRecords.CALL || kind == OperationRecords.PUT || kind == OperationRecords.REPLY;
        if (OperationRecords.isLarge(head) && !mayBeLarge) {
            throw Faults.protocol("the peer announced a payload for a record that has none");
        }
        switch (kind) {
            case OperationRecords.CALL -> onCall(slot, announcement(head, record, isPrompt));
            case OperationRecords.GET,
                    OperationRecords.PUT,
                    OperationRecords.FETCH_ADD,
                    OperationRecords.COMPARE_AND_SET -> onAccess(head, record, isPrompt);
            case OperationRecords.REPLY -> onReply(slot, record, announcement(head, record, isPrompt));
            case OperationRecords.FAILURE -> answers.onFailure(slot, OperationRecords.failureOf((int) head), record);
            case OperationRecords.CANCEL -> served.cancel(slot);
            case OperationRecords.WITHDRAW -> answers.onWithdrawn(slot, record.getLong(0));
            default -> throw Faults.protocol("the peer sent a record of unknown kind " + kind);
        }
    }

    /** Takes a record although the gate holds, so that answers behind it get through, or returns false if it must wait. */
    boolean onHeldRecord(MessageView record) {
        if (record.size() < OperationRecords.HEAD_SIZE) {
            return false;
        }
        long head = record.getLong(0);
        int kind = OperationRecords.kindOf(head);
        // A large call meets the gate when it is complete, and a large get is sent from the region.
        boolean takesMemory = !OperationRecords.isLarge(head)
                && (kind == OperationRecords.CALL
                        || (kind == OperationRecords.GET && (int) head <= OperationRecords.MAX_INLINE));
        if (takesMemory) {
            return held.add(OperationRecords.slotOf(head), record);
        }
        onRecord(record, false);
        return true;
    }

    boolean hasCompleteRequest() {
        return !held.isEmpty() || inbound.hasCompleteRequest();
    }

    void deliverRequest() {
        if (held.isEmpty()) {
            inbound.deliverRequest();
            return;
        }
        ByteBuffer record = held.take();
        view.over(record);
        view.lend(0, record.capacity());
        try {
            onRecord(view, false);
        } finally {
            view.revoke();
            view.forgetChunks();
        }
    }

    void onNewLane() {
        inbound.startRounds();
        directLanes.leave();
        settlement.onNewLane();
    }

    /** Says that the peer's stream has ended, so that no answer can come. */
    void onEndOfInput() {
        if (!hasInputEnded) {
            hasInputEnded = true;
            answers.failAll(new WeftException(ErrorCode.CLOSED, stats + " has closed its side of the connection"));
        }
    }

    /** Returns how many requests of either end have no answer yet. */
    int unanswered() {
        return slots.count() + served.count();
    }

    boolean awaitsAnswers() {
        return slots.count() > 0;
    }

    boolean waitsForMemory() {
        return requestBudget.hasWaiters() || replyBudget.hasWaiters() || inbound.isWaitingForMemory();
    }

    void setPeerReading(boolean reading) {
        requestBudget.setPeerReading(reading);
        replyBudget.setPeerReading(reading);
    }

    /** Returns whether it needs another tick. */
    boolean tick(long bytesToKeepSpeed, long silenceNanos, long roundTripNanos) {
        boolean isBusy = requestBudget.tick(bytesToKeepSpeed);
        isBusy |= replyBudget.tick(bytesToKeepSpeed);
        isBusy |= inbound.tick(silenceNanos, roundTripNanos);
        return isBusy || outbound.hasEnding();
    }

    /** For a session that sends nothing new: returns whether all is answered, and from then on answers nothing. */
    boolean finish(boolean hasPeerEnded) {
        // The answers of a peer that has ended are all here, though a paused application has yet to take them.
        if (!outbox.isFinished()
                && (hasPeerEnded || settlement.settle())
                && (hasPeerEnded || slots.count() == 0)
                && direct.isSettled()
                && served.count() == 0
                && outbound.count() == 0) {
            outbox.finish();
            directLanes.stopExposing();
        }
        return outbox.isFinished();
    }

    /** Says that nothing more can be sent. */
    void stopAnswering() {
        outbox.finish();
    }

    /** Frees everything, and fails what is under way. It can be called again if it throws. */
    void discard(WeftException cause) {
        outbox.finish();
        direct.discard();
        answers.failAll(cause);
        served.cancelAll();
        held.discard();
        inbound.discard();
        outbound.discard();
        regions.discard();
        requestBudget.close();
        replyBudget.close();
    }

    private void offer(SharedRegion region) {
        directLanes.offer(region);
    }

    private void onCall(int slot, @Nullable Announcement large) {
        if (!accepts(slot, large, false)) {
            return;
        }
        if (large == null) {
            calls.onCall(slot);
        } else {
            calls.onLargeCall(slot, large);
        }
    }

    private void onAccess(long head, MessageView record, boolean isPrompt) {
        long key = record.getLong(0);
        long offset = record.getLong(Long.BYTES);
        record.skip(2 * Long.BYTES);
        Announcement large = announcement(head, record, isPrompt);
        boolean isResumed = OperationRecords.isResumed(head);
        if (isResumed) {
            settlement.onResumed();
        }
        if (accepts(OperationRecords.slotOf(head), large, isResumed)) {
            memory.onAccess(head, key, offset, record, large);
        }
    }

    private void onReply(int slot, MessageView record, @Nullable Announcement large) {
        if (large == null) {
            answers.onReply(slot, record);
        } else {
            answers.onLargeReply(slot, large);
        }
    }

    /** Returns whether to carry out a request, and otherwise refuses it. */
    private boolean accepts(int slot, @Nullable Announcement large, boolean isResumed) {
        served.checkFree(slot);
        if (outbound.count() > MOST_TRANSFERS || inbound.isSwamped()) {
            throw Faults.protocol("the peer goes on with requests, but does not take their answers");
        }
        if (!outbox.isClosed() || (isResumed && !outbox.isFinished())) {
            return true;
        }
        if (large != null) {
            inbound.refuse(large);
        }
        // After the last answer, the end of the stream says the same.
        outbox.answer(served.failure(slot, ErrorCode.CLOSED, "the connection is closing"));
        return false;
    }

    private static @Nullable Announcement announcement(long head, Message rest, boolean isPrompt) {
        return OperationRecords.isLarge(head) ? Announcement.read(rest, (int) head, isPrompt) : null;
    }
}
