package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.Payload;
import dev.weft.cli.CommandFailure;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Keeps some calls or remote accesses under way, each in a place of its own. */
final class Requests extends Load {
    /** The connection's own limits end a run whose peer has gone. */
    static final Duration TIMEOUT = Duration.ofDays(1);

    private static final int IN_FLIGHT_BYTES = 4 << 20;
    private static final int FEWEST_IN_FLIGHT = 4;
    private static final int MOST_IN_FLIGHT = 64;

    private final Client.Pattern pattern;
    private final boolean verify;
    private final ByteBuffer[] buffers;
    private final ArrayDeque<Integer> free = new ArrayDeque<>();
    private final Numbered checker;
    private final long key;
    private long sent;
    private long done;
    private long corrupt;
    /** How many more adds or calls the peer has counted than were made. */
    private long surplus;

    private boolean isTallying;

    /** Prepares the peer, which blocks. */
    Requests(Connection connection, Client.Pattern pattern, int size, boolean verify) {
        super(connection, size);
        this.pattern = pattern;
        this.verify = verify;
        this.checker = new Numbered(size);
        int places = pattern == Client.Pattern.GETS || pattern == Client.Pattern.PUTS
                ? Math.max(FEWEST_IN_FLIGHT, Math.min(MOST_IN_FLIGHT, IN_FLIGHT_BYTES / Math.max(1, size)))
                : 1;
        buffers = new ByteBuffer[places];
        for (int place = 0; place < places; place++) {
            buffers[place] = ByteBuffer.allocateDirect(size);
            free.add(place);
        }
        key = pattern == Client.Pattern.CALLS
                ? 0
                : ask(Control.SHARE, places, size).join();
    }

    @Override
    long sent() {
        return sent;
    }

    @Override
    void pump() {
        while (isRunning() && leftToSend() > 0 && !free.isEmpty()) {
            int place = free.remove();
            long asked = System.nanoTime();
            start(place, sent++).whenComplete((isIntact, failure) -> onAnswer(place, asked, isIntact, failure));
        }
        if (buffers.length == 1) {
            connection.flush();
        }
        if (isRunning() && leftToSend() == 0 && done == sent && !isTallying) {
            isTallying = true;
            tally().whenComplete((counted, failure) -> onTally(counted, failure));
        }
    }

    @Override
    void take(Message message) {
        connection.abort("the peer does not answer as 'weft serve' does, which this test needs");
    }

    @Override
    Faults faults() {
        return new Faults(Math.max(0, -surplus), Math.max(0, surplus), 0, corrupt);
    }

    /** Returns whether every byte was right, or true if that is not checked. */
    private CompletableFuture<Boolean> start(int place, long number) {
        ByteBuffer buffer = buffers[place];
        long offset = (long) place * size;
        // No place starts with this number, so bytes that do not move are noticed.
        long fresh = number + buffers.length;
        if (verify) {
            Numbered.fill(buffer, fresh);
        }
        return switch (pattern) {
            case CALLS -> connection.call(buffer, TIMEOUT).thenApply(reply -> isEcho(reply, fresh));
            case GETS ->
                connection.get(key, offset, buffer).thenApply(got -> !verify || Numbered.matches(buffer, place));
            case PUTS ->
                connection
                        .put(key, offset, buffer)
                        .thenCompose(put -> verify
                                ? ask(Control.INSPECT, place, fresh).thenApply(matches -> matches == 1)
                                : CompletableFuture.completedFuture(true));
            default -> connection.fetchAdd(key, 0, 1).thenApply(before -> !verify || before == number);
        };
    }

    private boolean isEcho(Payload reply, long number) {
        try (reply) {
            return !verify || checker.matches(reply, number);
        }
    }

    private void onAnswer(int place, long askedNanos, @Nullable Boolean isIntact, @Nullable Throwable failure) {
        if (failure != null) {
            abort(connection, failure);
            return;
        }
        corrupt += Boolean.TRUE.equals(isIntact) ? 0 : 1;
        answered(askedNanos, System.nanoTime(), ++done);
        free.add(place);
        pump();
    }

    private CompletableFuture<Long> tally() {
        return switch (pattern) {
            case CALLS -> ask(Control.TALLY);
            case ADDS -> connection.fetchAdd(key, 0, 0);
            default -> CompletableFuture.completedFuture(sent);
        };
    }

    private void onTally(@Nullable Long counted, @Nullable Throwable failure) {
        if (failure != null) {
            abort(connection, failure);
            return;
        }
        surplus = Objects.requireNonNull(counted) - sent;
        isTallying = false;
        finish();
    }

    private CompletableFuture<Long> ask(int kind, long... fields) {
        return connection.call(Control.encode(size, kind, fields), TIMEOUT).thenApply(reply -> {
            try (reply) {
                if (reply.size() != Long.BYTES) {
                    throw CommandFailure.failed("the peer does not answer as 'weft serve' does, which this test needs");
                }
                return reply.getLong(0);
            }
        });
    }

    /** Ends the run with the cause of a request's failure, unless the connection has failed by itself. */
    static void abort(Connection connection, Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? Objects.requireNonNull(failure.getCause()) : failure;
        connection.abort(String.valueOf(cause.getMessage()));
    }
}
