package dev.weft.core.memory;

import dev.weft.Payload;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The bytes of a message that has been kept, for as long as anyone holds them. Any thread. */
public final class Retained {
    /** A thread of our own making would inherit a class loader, and keep it for ever. */
    private static final Cleaner CLEANER = Cleaner.create();
    /** What the objects round the bytes cost the heap. */
    private static final int OVERHEAD = 256;

    private final Span bytes;
    private final AtomicInteger holders = new AtomicInteger();
    private final Refund refund;
    private final Cleaner.Cleanable cleanable;

    private Retained(Span bytes, Refund refund) {
        this.bytes = bytes;
        this.refund = refund;
        this.cleanable = CLEANER.register(this, refund);
        refund.count.accept(refund.cost);
    }

    /** Takes over {@code copy}; {@code count} hears what it costs, and later the negative of that. */
    public static Retained of(byte[] copy, LongConsumer count) {
        return new Retained(
                new Span(ByteBuffer.wrap(copy)), new Refund(null, List.of(), OVERHEAD + copy.length, count));
    }

    /** Takes over the memory of a complete message, which leaves {@code message} empty. */
    public static Retained of(MessageBuffer message, LongConsumer count) {
        ByteBuffer lent = message.borrowed();
        if (lent != null) {
            return new Retained(new Span(lent), new Refund(null, List.of(), OVERHEAD, count));
        }
        List<Chunk> chunks = message.chunks();
        ByteBuffer[] views = new ByteBuffer[chunks.size()];
        long cost = OVERHEAD;
        for (int i = 0; i < views.length; i++) {
            Chunk chunk = chunks.get(i);
            views[i] = chunk.data.slice(chunk.start, chunk.length());
            cost += chunk.footprint();
        }
        Retained retained = new Retained(new Span(views), new Refund(message.pool(), chunks, cost, count));
        message.forgetChunks();
        return retained;
    }

    /** Returns one more hold on the bytes. */
    public Payload hold() {
        holders.incrementAndGet();
        return new SpanPayload(bytes, this);
    }

    /** Like {@link #hold}, or null if the last holder has let go. */
    @Nullable
    Payload holdAgain() {
        return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0 ? null : new SpanPayload(bytes, this);
    }

    void letGo() {
        if (holders.decrementAndGet() == 0) {
            refund.isClosed = true;
            cleanable.clean();
        }
    }

    private static final class Refund implements Runnable {
        final @Nullable BufferPool pool;
        final List<Chunk> chunks;
        final long cost;
        final LongConsumer count;
        volatile boolean isClosed;

        Refund(@Nullable BufferPool pool, List<Chunk> chunks, long cost, LongConsumer count) {
            this.pool = pool;
            this.chunks = chunks;
            this.cost = cost;
            this.count = count;
        }

        @Override
        public void run() {
            if (pool != null) {
                // Views of a payload that was only dropped may still be in use.
                chunks.forEach(isClosed ? pool::give : pool::forget);
            }
            count.accept(-cost);
        }
    }
}
