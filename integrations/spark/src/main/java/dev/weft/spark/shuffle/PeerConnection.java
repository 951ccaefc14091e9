package dev.weft.spark.shuffle;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Payload;
import dev.weft.WeftException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** A client's connection to one executor. Its fetches take turns in one window. Worker's thread only, unless a method says otherwise. */
final class PeerConnection {
    /** What the connections share. */
    record Context(ByteBufAllocator allocator, Executor disk, Duration timeout) {}

    private final Connection connection;
    private final byte[] token;
    private final Context context;
    private final Set<Fetch> waiting = new LinkedHashSet<>();

    private long lastStream;
    private volatile int pieces;

    PeerConnection(Connection connection, byte[] token, Context context) {
        this.connection = connection;
        this.token = token;
        this.context = context;
    }

    /** Fetches at most {@link Protocol#MAX_BLOCKS} blocks. Any thread. */
    void fetch(List<String> names, Receiver receiver, Fetch.Listener listener) {
        connection.worker().execute(() -> offer(new Fetch(this, ++lastStream, names, receiver, listener)));
    }

    /** Any thread. */
    boolean isBusy() {
        return pieces > 0;
    }

    void offer(Fetch fetch) {
        if (fetch.wantsPiece()) {
            waiting.add(fetch);
        }
        fillWindow();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the worker writes.
    void onPieceDone() {
        pieces--;
        fillWindow();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void fillWindow() {
        while (pieces < Protocol.WINDOW && !waiting.isEmpty()) {
            Fetch fetch = waiting.iterator().next();
            waiting.remove(fetch);
            if (fetch.wantsPiece()) {
                pieces++;
                fetch.askForPiece();
            }
            if (fetch.wantsPiece()) {
                waiting.add(fetch);
            }
        }
    }

    CompletableFuture<Payload> call(byte[] request) {
        CompletableFuture<Payload> reply;
        try {
            reply = connection.call(request, context.timeout());
        } catch (WeftException e) {
            return CompletableFuture.failedFuture(e);
        }
        reply.whenComplete((ignored, failure) -> {
            // The lost reply may name a slot, which only the end of the connection frees.
            if (failure instanceof WeftException e && e.code() == ErrorCode.DEADLINE_EXCEEDED) {
                connection.abort(String.valueOf(e.getMessage()));
            }
        });
        return reply;
    }

    /** Runs {@code task} later on the worker, unless the executor is shutting down. Any thread. */
    void execute(Runnable task) {
        try {
            connection.worker().execute(task);
        } catch (RejectedExecutionException nodeIsClosed) {
            // Nothing is left to ask for.
        }
    }

    ByteBuf allocate(int size) {
        return context.allocator().buffer(size, size);
    }

    Connection connection() {
        return connection;
    }

    byte[] token() {
        return token;
    }

    Executor disk() {
        return context.disk();
    }
}
