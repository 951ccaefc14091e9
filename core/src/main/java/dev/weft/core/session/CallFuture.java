package dev.weft.core.session;

import dev.weft.Payload;
import dev.weft.WeftException;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.LoopFuture;

/** The reply to a call. Whoever else completes it, as by cancelling it or with a time-out, gives the call up. */
final class CallFuture extends LoopFuture<Payload> {
    private final Runnable giveUp;

    CallFuture(EventLoop loop, Runnable giveUp) {
        super(loop);
        this.giveUp = giveUp;
    }

    void succeed(Payload reply) {
        if (!super.complete(reply)) {
            reply.close();
        }
    }

    void fail(WeftException cause) {
        super.completeExceptionally(cause);
    }

    @Override
    public boolean complete(Payload value) {
        return givesUp(super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
        return givesUp(super.completeExceptionally(cause));
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return givesUp(super.cancel(mayInterruptIfRunning));
    }

    private boolean givesUp(boolean isCompleted) {
        if (isCompleted) {
            giveUp.run();
        }
        return isCompleted;
    }
}
