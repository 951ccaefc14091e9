package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import org.jspecify.annotations.Nullable;

/** A message on its way to the send buffer, or awaiting its acknowledgement. It is the future too, which saves an allocation. */
final class PendingSend extends ReadOnlyFuture<Void> {
    /** What one costs the heap beside its payload, so that a queue of empty messages is bounded too. */
    static final int OVERHEAD = 96;

    final int size;
    /** False if nobody holds the future, so that the peer need not hurry to acknowledge. */
    final boolean isAwaited;

    /** While it is queued: a small message's {@code byte[]} or lent {@code ByteBuffer}, an {@link OutboundTransfer} or a {@link QueuedRecord}. */
    @Nullable
    Object payload;

    /** The place in the stream after its record. */
    long end;

    @Nullable
    PendingSend next;

    PendingSend(EventLoop loop, int size, boolean isAwaited) {
        super(loop);
        this.size = size;
        this.isAwaited = isAwaited;
    }

    void dropPayload() {
        if (payload instanceof OutboundTransfer transfer) {
            transfer.bytes.release();
        } else if (payload instanceof QueuedRecord record) {
            record.drop();
        }
        payload = null;
    }
}
