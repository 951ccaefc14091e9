package dev.weft.netty;

import dev.weft.Connection;
import java.util.concurrent.CompletableFuture;

/**
 * Finds out whether the peer holds all that a channel has written. Writes have no futures of their own, which would
 * cost garbage and an acknowledgement each, so an empty message follows them when the answer is wanted. Its loop only.
 */
final class Receipt {
    private static final byte[] EMPTY = {};

    private final Connection connection;
    private final Outbox outbox;
    private final ExitHook hook;
    private CompletableFuture<Void> answer = CompletableFuture.completedFuture(null);
    private boolean hasNewWrites;

    Receipt(Connection connection, Outbox outbox, ExitHook hook) {
        this.outbox = outbox;
        this.connection = connection;
        this.hook = hook;
    }

    /** Comes before a write, since the JVM may exit as soon as that has completed. */
    void onWrite() {
        if (!hasNewWrites) {
            hasNewWrites = true;
            hook.watch(this);
        }
    }

    /** Comes before the connection's output is shut down, after which no message could ask. */
    void onShutdownOutput() {
        onWrite();
        ask();
    }

    /** Comes with the connection's close, whose end answers for every write. */
    void onClose() {
        if (hasNewWrites) {
            hasNewWrites = false;
            answer = connection.closed();
        }
        hook.watchClose(connection);
    }

    void onEnded() {
        hook.forget(this);
    }

    /** Returns a future that is done once the peer holds all that has been written so far, or never will. */
    CompletableFuture<Void> ask() {
        if (hasNewWrites) {
            hasNewWrites = false;
            outbox.sendCompleted();
            answer = connection.send(EMPTY);
        }
        return answer;
    }

    /** Like {@link #ask}, unless that would overdraw the connection's room. */
    void askIfWritable() {
        if (connection.isWritable()) {
            ask();
        }
    }

    boolean isSettled() {
        return (!hasNewWrites && answer.isDone()) || connection.closed().isDone();
    }
}
