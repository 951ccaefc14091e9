package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.SendResult;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Sends numbered messages of one size: small ones by copy and without garbage, large ones borrowed. */
final class Source {
    private static final int BORROW_FROM_SIZE = 256 * 1024;
    private static final int IN_FLIGHT = 4;
    private static final int MAX_BUFFER_BYTES = 256 * 1024 * 1024;

    private final Connection connection;
    private final boolean numbered;
    private final boolean borrowed;
    private final ByteBuffer[] buffers;
    private final Runnable onRoom;
    private int inFlight;
    private long sent;

    /**
     * Allocates the buffers; all else is for the worker's thread.
     *
     * @param numbered whether each message gets its own bytes, or all are the same
     * @param onRoom runs when a borrowed buffer comes back
     */
    Source(Connection connection, int size, boolean numbered, Runnable onRoom) {
        this.connection = connection;
        this.numbered = numbered;
        this.borrowed = size >= BORROW_FROM_SIZE;
        this.onRoom = onRoom;
        this.buffers = new ByteBuffer[borrowed ? Math.max(1, Math.min(IN_FLIGHT, MAX_BUFFER_BYTES / size)) : 1];
        for (int i = 0; i < buffers.length; i++) {
            buffers[i] = i > 0 && !numbered ? buffers[0] : ByteBuffer.allocateDirect(size);
            Numbered.fill(buffers[i], 0);
        }
    }

    long sent() {
        return sent;
    }

    /** Sends the next message. After {@code false}, either {@code onRoom}, {@code onWritable} or the close follows. */
    boolean offer() {
        if (borrowed) {
            return offerBorrowed();
        }
        if (connection.trySend(prepare(buffers[0])) != SendResult.SENT) {
            return false;
        }
        sent++;
        return true;
    }

    private boolean offerBorrowed() {
        if (inFlight == buffers.length || !connection.isWritable()) {
            return false;
        }
        CompletableFuture<Void> held = connection.sendBorrowed(prepare(buffers[(int) (sent % buffers.length)]));
        if (held.isCompletedExceptionally()) {
            return false;
        }
        inFlight++;
        sent++;
        held.thenRunAsync(this::returned, connection.worker());
        return true;
    }

    private void returned() {
        inFlight--;
        onRoom.run();
    }

    private ByteBuffer prepare(ByteBuffer buffer) {
        if (numbered) {
            Numbered.fill(buffer, sent);
        }
        return buffer;
    }
}
