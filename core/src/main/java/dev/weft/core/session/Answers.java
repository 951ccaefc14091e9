package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.Payload;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.Timers;
import dev.weft.core.memory.ReceiveBudget;
import dev.weft.core.memory.Retained;
import dev.weft.core.wire.OperationRecords;
import dev.weft.spi.PeerText;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ends this end's requests: with their answers, at their deadlines, or with the session. The peer answers every request
 * once, a cancelled one too, and only that frees its slot.
 */
final class Answers {
    private final EventLoop loop;
    private final Slots slots;
    private final Outbox outbox;
    private final InboundPayloads inbound;
    private final OutboundPayloads outbound;
    private final DeliveryGate gate;
    private final MutableCounters counters;
    private final ReceiveBudget memory;
    private final int maxMessageSize;
    private final Timers.Timer timer;
    /** The earliest deadline for which the timer has been, or is about to be, started. */
    private final AtomicLong earliest = new AtomicLong(Request.NO_DEADLINE);

    private final Supplier<String> peer;
    private final SessionHooks session;
    /** One that has left its slot, and whose future a full heap may yet leave open. */
    private @Nullable Request finishing;

    /** Why no more answers can come. */
    private @Nullable WeftException end;

    Answers(
            WorkerContext worker,
            Slots slots,
            Outbox outbox,
            InboundPayloads inbound,
            OutboundPayloads outbound,
            DeliveryGate gate,
            SessionStats stats,
            SessionHooks session) {
        this.gate = gate;
        this.session = session;
        this.loop = worker.loop();
        this.slots = slots;
        this.outbox = outbox;
        this.inbound = inbound;
        this.outbound = outbound;
        this.counters = stats.counters;
        this.peer = stats::toString;
        this.memory = worker.node().memory().receiving();
        this.maxMessageSize = worker.limits().maxMessageSize();
        this.timer = loop.timers().create(this::onDeadline);
    }

    /** Makes sure that the timer fires in time for a request that has a slot. Any thread. */
    void watchDeadline(Request request) {
        if (request.deadline < earliest.get()) {
            earliest.accumulateAndGet(request.deadline, Math::min);
            loop.runOrOffer(this::startTimer);
        }
    }

    /** Any thread. */
    WeftException late(Request request) {
        return new WeftException(
                ErrorCode.DEADLINE_EXCEEDED,
                "the call to " + peer.get() + " had no reply within " + Limits.readable(request.timeout));
    }

    /** Frees what a request holds at both ends, after its future has been completed. */
    void giveUp(Request request) {
        if (!request.hasEntered || request.isCancelSent || !request.equals(slots.get(request.slot))) {
            return;
        }
        if (request.incoming != null) {
            finish(request, () -> {});
        } else {
            OperationRecord cancel = new OperationRecord(OperationRecords.CANCEL);
            cancel.slot = request.slot;
            outbox.answer(cancel);
            request.isCancelSent = true;
        }
    }

    void onReply(int slot, MessageView reply) {
        Request request = awaiting(slot);
        count(reply.size());
        Runnable outcome;
        try {
            outcome = request.read(reply);
        } catch (WeftException failure) {
            if (failure.code() != ErrorCode.BAD_BUFFER) {
                throw failure;
            }
            outcome = () -> request.fail(failure);
        }
        finish(request, outcome);
    }

    void onLargeReply(int slot, Announcement reply) {
        Request request = awaiting(slot);
        if (request instanceof Request.OfBytes get && get.isGet()) {
            Request.expectSize(reply.size(), get.bytes.capacity());
            get.incoming = inbound.addPlaced(reply, new ByteBuffer[] {get.bytes}, () -> {
                count(reply.size());
                finish(get, get.result::succeed);
            });
        } else if (!(request instanceof Request.OfCall call) || reply.size() > maxMessageSize) {
            throw Faults.protocol("the peer announced a reply of " + reply.size() + " bytes, which is too large");
        } else if (call.reply.isDone()) {
            inbound.refuse(reply);
            finish(call, () -> {});
        } else {
            call.incoming = inbound.addPooled(reply, false, () -> onComplete(call));
        }
    }

    void onFailure(int slot, ErrorCode code, Message text) {
        Request request = awaiting(slot);
        count(0);
        String reason = PeerText.escape(new String(text.toByteArray(), StandardCharsets.UTF_8));
        finish(request, () -> {
            if (!request.future().isDone()) {
                request.fail(new WeftException(code, peer.get() + " says: " + reason));
            }
        });
    }

    /** Says that the rest of a get's reply will not come. It may have come already, and the slot be another's. */
    void onWithdrawn(int slot, long transfer) {
        Request request = slots.get(slot);
        if (request != null && request.incoming != null && request.incoming.transfer.id == transfer) {
            WeftException cause =
                    new WeftException(ErrorCode.ACCESS_DENIED, peer.get() + " closed the region during the get");
            finish(request, () -> request.fail(cause));
        }
    }

    /** Ends an access that the link has carried out by itself. */
    void onMoved(Request.OfBytes access) {
        access.isDirect = false;
        count(access.isGet() ? access.bytes.capacity() : 0);
        finish(access, access.result::succeed);
    }

    /** Sends an access by frames, since the link has not carried it out. */
    void repeat(Request.OfBytes access) {
        access.isDirect = false;
        WeftException refusal = end != null ? end : outbox.isFinished() ? session.whyClosed() : null;
        try {
            if (refusal == null) {
                access.load(outbox);
                outbox.repeat(access);
            } else {
                finish(access, () -> access.fail(refusal));
            }
        } catch (WeftException failure) {
            if (failure.code() != ErrorCode.BAD_BUFFER) {
                throw failure;
            }
            finish(access, () -> access.fail(failure));
        }
    }

    /** Fails all requests but those that {@link DirectAccesses} has, and those to come. It can be called again if it throws. */
    void failAll(WeftException cause) {
        end = cause;
        slots.close(cause);
        Request interrupted = finishing;
        if (interrupted != null) {
            finish(interrupted, () -> interrupted.fail(cause));
        }
        for (Request request : slots.all()) {
            if (request.hasEntered) {
                finish(request, () -> request.fail(cause));
            } else if (!request.isDirect) {
                // It is in the queue, or its thread is still at work, and no link will ever read its buffer.
                request.fail(cause);
                slots.release(request);
            }
        }
        timer.cancel();
    }

    private void onComplete(Request.OfCall call) {
        InboundTransfer transfer = Objects.requireNonNull(call.incoming).transfer;
        count(transfer.size);
        Payload reply = Retained.of(transfer.bytes, memory::retain).hold();
        finish(call, () -> call.reply.succeed(reply));
    }

    private void finish(Request request, Runnable outcome) {
        finishing = request;
        if (request.incoming != null) {
            inbound.remove(request.incoming);
        }
        slots.release(request);
        OutboundPayload sent = request.large;
        if (sent != null) {
            outbound.end(sent);
        }
        if (sent != null && request.kind == OperationRecords.PUT) {
            sent.whenReleased(outcome);
        } else {
            outcome.run();
        }
        finishing = null;
        if (outbox.isClosed()) {
            // The end of the stream may have been waiting for this one.
            session.wake();
        }
    }

    private Request awaiting(int slot) {
        Request request = slots.get(slot);
        if (request == null || !request.hasEntered || request.incoming != null) {
            throw Faults.protocol("the peer answered a request that is not under way");
        }
        return request;
    }

    private void count(int size) {
        counters.messagesReceived++;
        counters.bytesReceived += size;
        gate.onBypassed();
    }

    private void startTimer() {
        long due = earliest.get();
        if (due != Request.NO_DEADLINE && end == null) {
            timer.start(due - loop.clock().now());
        }
    }

    private void onDeadline() {
        earliest.set(Request.NO_DEADLINE);
        for (Request request : slots.all()) {
            if (request.deadline <= loop.clock().now()) {
                if (!request.future().isDone()) {
                    request.fail(late(request));
                }
                giveUp(request);
            } else {
                earliest.accumulateAndGet(request.deadline, Math::min);
            }
        }
        startTimer();
    }
}
