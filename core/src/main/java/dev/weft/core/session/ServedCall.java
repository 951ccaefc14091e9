package dev.weft.core.session;

import dev.weft.Call;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.Part;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.wire.OperationRecords;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** A call of the peer's, which its handler answers from any thread. */
final class ServedCall implements Call {
    private static final AtomicReferenceFieldUpdater<ServedCall, State> STATE =
            AtomicReferenceFieldUpdater.newUpdater(ServedCall.class, State.class, "state");

    /** What all the calls of a session share. */
    record Context(EventLoop loop, ServedSlots slots, Outbox outbox, PayloadBudget budget, MessageSizes sizes) {}

    private enum State {
        ANSWERED,
        CANCELLED
    }

    private final Context context;
    private final int slot;
    /** Null while it is open, which saves a fence in making it. */
    private volatile @Nullable State state;

    private volatile @Nullable ReadOnlyFuture<Void> cancelled;

    ServedCall(Context context, int slot) {
        this.context = context;
        this.slot = slot;
    }

    @Override
    public void reply(ByteBuffer reply) {
        reply(reply, reply.position(), reply.remaining());
    }

    @Override
    public void reply(byte[] reply) {
        reply(reply, 0, reply.length);
    }

    @Override
    public void reply(Message reply) {
        reply(reply, 0, reply.size());
    }

    @Override
    public void reply(Part... parts) {
        Gathered whole = new Gathered(List.of(parts));
        reply(whole, 0, whole.size);
    }

    @Override
    public CompletableFuture<Void> replyBorrowed(ByteBuffer reply) {
        ReadOnlyFuture<Void> free = new ReadOnlyFuture<>(context.loop);
        int size = context.sizes.checked(reply.remaining());
        if (size <= OperationRecords.MAX_INLINE) {
            reply(reply);
            free.succeed();
            return free;
        }
        ByteBuffer lent = reply.slice();
        ApplicationBuffers.check(lent);
        OperationRecord answer = context.slots.reply(slot);
        context.outbox.lend(answer, new ByteBuffer[] {lent}, size, false).whenReleased(free::succeed);
        send(answer);
        return free;
    }

    @Override
    public void fail(String reason) {
        send(context.slots.failure(slot, ErrorCode.CALL_FAILED, reason));
    }

    @Override
    public boolean isCancelled() {
        return state == State.CANCELLED;
    }

    @Override
    public synchronized CompletableFuture<Void> cancelled() {
        ReadOnlyFuture<Void> future = cancelled;
        if (future == null) {
            future = new ReadOnlyFuture<>(context.loop);
            cancelled = future;
            if (isCancelled()) {
                future.succeed();
            }
        }
        return future;
    }

    /** Answers for the handler, unless it has, and from then on drops what it answers. Worker's thread only. */
    void cancel(String reason) {
        if (STATE.compareAndSet(this, null, State.CANCELLED)) {
            context.outbox.answer(context.slots.failure(slot, ErrorCode.CALL_FAILED, reason));
        }
        // Also on a second try, after the first found the heap full.
        ReadOnlyFuture<Void> future = isCancelled() ? cancelled : null;
        if (future != null) {
            future.succeed();
        }
    }

    private void reply(Object source, int from, long length) {
        int size = context.sizes.checked(length);
        long cost = Outbox.costOf(size);
        if (isOpen() && (cost == 0 || charge(cost))) {
            OperationRecord answer = context.slots.reply(slot);
            context.outbox.copy(answer, source, from, size, context.budget);
            send(answer);
        }
    }

    /** Returns false if the call was cancelled first. */
    private boolean charge(long cost) {
        if (!context.loop.callerMustNotWait()) {
            try {
                return context.budget.await(cost, Long.MAX_VALUE, this::isOpen);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        context.budget.charge(cost);
        return true;
    }

    private void send(OperationRecord answer) {
        boolean isSent = false;
        boolean isFirst = STATE.compareAndSet(this, null, State.ANSWERED);
        try {
            if (isFirst) {
                context.outbox.answer(answer);
                isSent = true;
            } else if (!isCancelled()) {
                throw answeredTwice();
            }
        } finally {
            if (!isSent && isFirst) {
                state = null;
            }
            if (!isSent && answer.large != null) {
                answer.large.release();
            }
        }
    }

    private boolean isOpen() {
        State now = state;
        if (now == State.ANSWERED) {
            throw answeredTwice();
        }
        return now == null;
    }

    private static IllegalStateException answeredTwice() {
        return new IllegalStateException("the call has been answered already");
    }
}
