package dev.weft.core.session;

import dev.weft.Payload;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.SpanPayload;
import dev.weft.core.wire.OperationRecords;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A call or a remote access of this end's, from the moment it is made until its answer has come. */
abstract class Request extends OperationRecord {
    static final long NO_DEADLINE = Long.MAX_VALUE;

    private final Slots slots;
    /** On the worker's clock. */
    long deadline = NO_DEADLINE;

    long timeout = NO_DEADLINE;
    boolean hasEntered;
    boolean isCancelSent;

    /** It is in the hands of {@link DirectAccesses}, and a link may be using its buffer. */
    boolean isDirect;
    /** Its large reply, while that is coming. */
    @Nullable
    InboundPayload incoming;

    Request(Slots slots, int kind, long... fields) {
        super(kind, fields);
        this.slots = slots;
    }

    abstract CompletableFuture<?> future();

    /** Takes a reply that came in its record, and returns what completes the future. */
    abstract Runnable read(MessageView reply);

    abstract void fail(WeftException cause);

    @Override
    final boolean isWanted() {
        if (future().isDone()) {
            slots.release(this);
            return false;
        }
        return true;
    }

    @Override
    final void onEntered(long end) {
        hasEntered = true;
    }

    static void expectSize(int size, int expected) {
        if (size != expected) {
            throw Faults.protocol("the peer replied with " + size + " bytes, where " + expected + " were due");
        }
    }

    /** A call, which its caller can give up by completing its future. */
    static final class OfCall extends Request {
        final CallFuture reply;

        OfCall(Slots slots, EventLoop loop, Consumer<Request> onGivenUp) {
            super(slots, OperationRecords.CALL, NO_FIELDS);
            this.reply = new CallFuture(loop, () -> onGivenUp.accept(this));
        }

        @Override
        CompletableFuture<?> future() {
            return reply;
        }

        @Override
        Runnable read(MessageView bytes) {
            Payload payload = SpanPayload.of(bytes.toByteArray());
            return () -> reply.succeed(payload);
        }

        @Override
        void fail(WeftException cause) {
            reply.fail(cause);
        }
    }

    /** A remote access, which cannot be given up, since the peer or a link may be using a buffer. */
    abstract static class OfAccess<T> extends Request {
        final ReadOnlyFuture<T> result;

        OfAccess(Slots slots, EventLoop loop, int kind, long... fields) {
            super(slots, kind, fields);
            this.result = new ReadOnlyFuture<>(loop);
        }

        @Override
        final CompletableFuture<?> future() {
            return result;
        }

        @Override
        void fail(WeftException cause) {
            result.fail(cause);
        }
    }

    /** An atomic, whose result follows from the value before. */
    static final class OfAtomic<T> extends OfAccess<T> {
        private final LongFunction<T> outcome;

        OfAtomic(Slots slots, EventLoop loop, LongFunction<T> outcome, int kind, long... fields) {
            super(slots, loop, kind, fields);
            this.outcome = outcome;
        }

        @Override
        Runnable read(MessageView reply) {
            expectSize(reply.size(), Long.BYTES);
            T value = outcome.apply(reply.getLong(0));
            return () -> result.succeed(value);
        }
    }

    /** A get or a put. */
    static class OfBytes extends OfAccess<Void> {
        /** What is left to move of the application's buffer, whole. */
        ByteBuffer bytes;

        OfBytes(Slots slots, EventLoop loop, int kind, long key, long offset, ByteBuffer bytes) {
            super(slots, loop, kind, key, offset);
            this.bytes = bytes;
        }

        final boolean isGet() {
            return kind == OperationRecords.GET;
        }

        final long key() {
            return fields[0];
        }

        final long offset() {
            return fields[1];
        }

        final void narrow(int from, int length) {
            bytes = bytes.slice(from, length);
            fields[1] += from;
        }

        /** Readies it to go by frames. */
        final void load(Outbox outbox) {
            int size = bytes.capacity();
            if (isGet()) {
                value = size;
            } else if (size > OperationRecords.MAX_INLINE) {
                outbox.lend(this, new ByteBuffer[] {bytes}, size, true);
            } else {
                outbox.inline(this, bytes, 0, size);
            }
        }

        @Override
        final Runnable read(MessageView reply) {
            if (isGet()) {
                expectSize(reply.size(), bytes.capacity());
                reply.writeTo(0, bytes, 0, bytes.capacity());
            }
            return result::succeed;
        }
    }
}
