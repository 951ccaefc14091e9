package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import java.util.concurrent.CompletableFuture;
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

    private volatile boolean isWatched;
    private volatile @Nullable Runnable onWatched;

    PendingSend(EventLoop loop, int size, boolean isAwaited) {
        super(loop);
        this.size = size;
        this.isAwaited = isAwaited;
    }

    /** Returns whether anybody has asked for the result, or depends on it. */
    boolean isWatched() {
        return isWatched || getNumberOfDependents() > 0;
    }

    /** Returns false if it is watched already. Otherwise the first watcher runs {@code action}. */
    boolean runWhenWatched(Runnable action) {
        onWatched = action;
        return !isWatched();
    }

    /** {@code join} and {@code get} come through here too. */
    @Override
    public boolean isDone() {
        watch();
        return super.isDone();
    }

    @Override
    public Void getNow(Void valueIfAbsent) {
        watch();
        return super.getNow(null);
    }

    /** Every stage that is chained on this one starts here. */
    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        watch();
        return super.newIncompleteFuture();
    }

    /** Other stages call this when they are composed or combined with this one. */
    @Override
    public CompletableFuture<Void> toCompletableFuture() {
        watch();
        return this;
    }

    private void watch() {
        if (!isWatched && !super.isDone()) {
            isWatched = true;
            Runnable action = onWatched;
            if (action != null) {
                action.run();
            }
        }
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
