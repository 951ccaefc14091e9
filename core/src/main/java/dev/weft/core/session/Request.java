package dev.weft.core.session;

import dev.weft.Payload;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.SpanPayload;
import dev.weft.core.wire.OperationRecords;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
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
            super(slots, OperationRecords.CALL);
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
    static final class OfAccess<T> extends Request {
        final ReadOnlyFuture<T> result;
        /** Where a get puts its bytes. */
        final @Nullable ByteBuffer into;

        private final Function<MessageView, @Nullable T> reader;

        OfAccess(
                Slots slots,
                EventLoop loop,
                @Nullable ByteBuffer into,
                Function<MessageView, @Nullable T> reader,
                int kind,
                long... fields) {
            super(slots, kind, fields);
            this.result = new ReadOnlyFuture<>(loop);
            this.into = into;
            this.reader = reader;
        }

        @Override
        CompletableFuture<?> future() {
            return result;
        }

        @Override
        Runnable read(MessageView reply) {
            @Nullable T value = reader.apply(reply);
            return () -> result.succeed(value);
        }

        @Override
        void fail(WeftException cause) {
            result.fail(cause);
        }
    }
}
