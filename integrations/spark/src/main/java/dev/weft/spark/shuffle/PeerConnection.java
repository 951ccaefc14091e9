package dev.weft.spark.shuffle;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Payload;
import dev.weft.WeftException;
import io.netty.buffer.ByteBuf;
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
    record Context(Buffers buffers, Executor disk, Duration timeout) {}

    // What may be under way, from the call for a piece until its last byte has been used.
    private static final int WINDOW_PIECES = 16;
    private static final int WINDOW_BYTES = 16 << 20;

    private final Connection connection;
    private final byte[] token;
    private final Context context;
    private final Set<Fetch> waiting = new LinkedHashSet<>();

    private long lastStream;
    private volatile int pieces;
    private int bytes;
    private volatile boolean hasReplied;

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

    /** Any thread. */
    boolean hasReplied() {
        return hasReplied;
    }

    void offer(Fetch fetch) {
        if (fetch.wantedBytes() > 0) {
            waiting.add(fetch);
        }
        fillWindow();
    }

    /** Gives back the room that a piece turned out not to need. {@link #offer} follows. */
    void onPieceShorter(int unused) {
        bytes -= unused;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the worker writes.
    void onPieceDone(int size) {
        pieces--;
        bytes -= size;
        fillWindow();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void fillWindow() {
        while (pieces < WINDOW_PIECES && !waiting.isEmpty()) {
            Fetch fetch = waiting.iterator().next();
            int wanted = fetch.wantedBytes();
            // A stream may be small, and many of those must not wait for room that they will not use.
            int free = fetch.isOpen() ? WINDOW_BYTES - bytes : Math.max(Protocol.PART_SIZE, WINDOW_BYTES - bytes);
            if (fetch.isOpen() && wanted > 0 && free < Math.min(wanted, Protocol.GOOD_PIECE_SIZE)) {
                return;
            }
            waiting.remove(fetch);
            if (wanted > 0) {
                int room = Math.min(wanted, free);
                pieces++;
                bytes += room;
                fetch.askForPiece(room);
            }
            if (fetch.wantedBytes() > 0) {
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
            if (failure == null) {
                hasReplied = true;
            } else if (failure instanceof WeftException e && e.code() == ErrorCode.DEADLINE_EXCEEDED) {
                // The lost reply may name a slot, which only the end of the connection frees.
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
        return context.buffers().take(size);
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
