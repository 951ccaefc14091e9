package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import org.jspecify.annotations.Nullable;

/** A message whose sender waits for its acknowledgement. It is the future too, which saves an allocation. */
final class PendingSend extends ReadOnlyFuture {
    /** What one costs the heap beside its payload, so that a queue of empty messages is bounded too. */
    static final int OVERHEAD = 96;

    final int size;

    /** A {@code byte[]} that is ours, or a {@link ByteBuffer} that is lent; null once it is in the send buffer. */
    @Nullable
    Object payload;

    /** The place in the stream after its last byte. */
    long end;

    @Nullable
    PendingSend next;

    PendingSend(EventLoop loop, @Nullable Object payload, int size) {
        super(loop);
        this.payload = payload;
        this.size = size;
    }

    /** Fails this one and all that follow it. */
    static void failAll(@Nullable PendingSend first, WeftException failure) {
        for (PendingSend send = first; send != null; ) {
            PendingSend next = send.next;
            send.next = null;
            send.payload = null;
            send.completeExceptionally(failure);
            send = next;
        }
    }
}
