package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Payload;
import dev.weft.SendResult;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.ApplicationBuffers;
import dev.weft.core.wire.OperationRecords;
import dev.weft.spi.BufferKinds;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** Starts this end's calls and remote accesses. Any thread; {@link Answers} sees them to their end. */
final class Requester {
    private final EventLoop loop;
    private final Slots slots;
    private final Outbox outbox;
    private final PayloadBudget budget;
    private final Answers answers;
    private final DirectAccesses direct;
    private final SessionHooks session;
    private final Consumer<Request> onGivenUp;

    Requester(
            EventLoop loop,
            Slots slots,
            Outbox outbox,
            PayloadBudget budget,
            Answers answers,
            DirectAccesses direct,
            SessionHooks session) {
        this.direct = direct;
        this.loop = loop;
        this.slots = slots;
        this.outbox = outbox;
        this.budget = budget;
        this.answers = answers;
        this.session = session;
        this.onGivenUp = request -> loop.execute(() -> giveUp(request));
    }

    CompletableFuture<Payload> call(Object source, int from, int size, Duration timeout) {
        Request.OfCall call = new Request.OfCall(slots, loop, onGivenUp);
        call.timeout = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 4);
        if (call.timeout <= 0) {
            call.fail(answers.late(call));
            return call.reply;
        }
        call.deadline = loop.clock().peek() + call.timeout;
        start(call, () -> {
            long cost = Outbox.costOf(size);
            boolean hasRoom = cost == 0 || charge(call, cost);
            if (hasRoom) {
                outbox.copy(call, source, from, size, budget);
            }
            return hasRoom;
        });
        return call.reply;
    }

    CompletableFuture<Void> get(long key, long offset, ByteBuffer into) {
        if (into.isReadOnly()) {
            throw new IllegalArgumentException("a get cannot fill a read-only buffer");
        }
        return move(OperationRecords.GET, key, offset, into);
    }

    CompletableFuture<Void> put(long key, long offset, ByteBuffer from) {
        return move(OperationRecords.PUT, key, offset, from);
    }

    CompletableFuture<Long> fetchAdd(long key, long offset, long delta) {
        return update(before -> before, OperationRecords.FETCH_ADD, key, offset, delta);
    }

    CompletableFuture<Boolean> compareAndSet(long key, long offset, long expected, long value) {
        return update(before -> before == expected, OperationRecords.COMPARE_AND_SET, key, offset, expected, value);
    }

    private CompletableFuture<Void> move(int kind, long key, long offset, ByteBuffer buffer) {
        ByteBuffer bytes = checked(buffer);
        DirectAccesses.DirectAccess access = direct.prepare(kind, key, offset, bytes);
        if (access != null) {
            if (!access.isGet() && access.isSmall() && !loop.isCurrentThread() && BufferKinds.isInArena(bytes)) {
                // Perhaps only this thread may read it. A small put by frames is copied here too.
                access.bytes = ByteBuffer.wrap(Sources.toArray(bytes, 0, bytes.capacity()));
            }
            if (takeSlot(access)) {
                direct.start(access);
            }
            return access.result;
        }
        Request.OfBytes framed = new Request.OfBytes(slots, loop, kind, key, offset, bytes);
        framed.load(outbox);
        start(framed, () -> true);
        return framed.result;
    }

    private <T> CompletableFuture<T> update(LongFunction<T> outcome, int kind, long... fields) {
        Request.OfAtomic<T> atomic = new Request.OfAtomic<>(slots, loop, outcome, kind, fields);
        start(atomic, () -> true);
        return atomic.result;
    }

    /** Sends a request, or fails it. {@code load} gives it its payload, and returns false if there was no room for that. */
    private void start(Request request, BooleanSupplier load) {
        if (!takeSlot(request)) {
            return;
        }
        SendResult result = SendResult.BACK_PRESSURED;
        try {
            answers.watchDeadline(request);
            if (load.getAsBoolean()) {
                result = outbox.request(request, patience(request));
            }
        } finally {
            if (result != SendResult.SENT) {
                slots.release(request);
                if (request.large != null) {
                    request.large.release();
                }
                session.wake();
            }
        }
        if (result != SendResult.SENT) {
            refuse(request, "the node holds max-buffered-bytes");
        }
    }

    private void giveUp(Request request) {
        try {
            answers.giveUp(request);
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    private boolean takeSlot(Request request) {
        try {
            if (!outbox.isClosed() && (slots.acquire(request, 0) || slots.acquire(request, patience(request)))) {
                return true;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (WeftException closed) {
            request.fail(closed);
            return false;
        }
        refuse(request, Connection.MAX_OPERATIONS + " calls and remote accesses are under way");
        return false;
    }

    private boolean charge(Request call, long cost) {
        if (!loop.callerMustNotWait()) {
            try {
                return budget.await(
                        cost,
                        patience(call),
                        () -> !outbox.isClosed() && !call.future().isDone());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        return budget.overdraw(cost);
    }

    private long patience(Request request) {
        return loop.callerMustNotWait()
                ? 0
                : request.deadline == Request.NO_DEADLINE
                        ? Long.MAX_VALUE
                        : request.deadline - loop.clock().peek();
    }

    private void refuse(Request request, String shortage) {
        if (outbox.isClosed()) {
            request.fail(session.whyClosed());
        } else if (loop.callerMustNotWait() || Thread.currentThread().isInterrupted()) {
            request.fail(new WeftException(ErrorCode.QUEUE_FULL, shortage + ", and this thread cannot wait"));
        } else {
            request.fail(answers.late(request));
        }
    }

    private static ByteBuffer checked(ByteBuffer buffer) {
        ByteBuffer slice = buffer.slice();
        if (slice.capacity() > OperationRecords.MAX_INLINE) {
            ApplicationBuffers.check(slice);
        }
        return slice;
    }
}
