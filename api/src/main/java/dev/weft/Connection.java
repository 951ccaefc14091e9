package dev.weft;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An ordered, reliable exchange of messages with one peer. It outlives the link that carries it. Each accepted
 * message arrives once and in order, or the connection fails with a cause.
 *
 * <p>No send method changes the position or limit of the buffer that it is given. One that cannot read the
 * buffer throws {@link ErrorCode#BAD_BUFFER}. Futures complete on the worker's thread, and a caller can neither complete nor
 * cancel them. Only Weft implements this interface.
 */
public interface Connection {
    /** The largest message, in bytes, that {@code trySend} takes. */
    int MAX_TRY_SEND_SIZE = 1 << 20;

    /**
     * Copies the remaining bytes of {@code message} for sending, and allocates nothing. Worker's thread only.
     *
     * @throws IllegalArgumentException if it is larger than {@link #MAX_TRY_SEND_SIZE} or {@link #maxMessageSize}
     */
    SendResult trySend(ByteBuffer message);

    /** Like {@link #trySend(ByteBuffer)}, for part of an array. */
    SendResult trySend(byte[] message, int offset, int length);

    /** Like {@link #trySend(ByteBuffer)}, for a message that is being received. */
    SendResult trySend(Message message);

    /**
     * Copies the remaining bytes of {@code message} for sending, if there is room. Any thread; it never blocks.
     *
     * <pre>{@code
     * if (peer.offer(quote) == SendResult.BACK_PRESSURED) {
     *     skipped++;    // onWritable follows
     * }
     * }</pre>
     *
     * @throws WeftException with {@link ErrorCode#MESSAGE_TOO_LARGE} if it is larger than {@link #maxMessageSize}
     */
    SendResult offer(ByteBuffer message);

    /**
     * Like {@link #offer(ByteBuffer)}, but waits up to {@code timeout} for room. Any thread but a worker's. After a
     * refusal or an interrupt nothing was taken, and the connection is unharmed.
     *
     * @throws IllegalStateException on a worker's thread
     */
    SendResult offer(ByteBuffer message, Duration timeout) throws InterruptedException;

    /**
     * Copies the remaining bytes of {@code message} for sending. Any thread. It accepts the message, throws, or finds the
     * connection ended, so no later message is ever delivered after one that it dropped.
     *
     * <p>If there is no room, the call waits; if {@code send-timeout} is set and passes, the connection fails with {@link
     * ErrorCode#QUEUE_FULL}. A worker's thread or an interrupted one cannot wait, so there the message is accepted anyway
     * and {@link #isWritable} turns false. The connection fails only if its sends go on like that until the node holds
     * {@code max-buffered-bytes} of unacknowledged messages.
     *
     * @return a future that completes once the peer's session holds the message, which may be before its handler
     *     runs. It fails with {@link ErrorCode#CLOSED} if the connection was closed for sending, or with the cause of
     *     the connection's failure.
     * @throws WeftException with {@link ErrorCode#MESSAGE_TOO_LARGE} if it is larger than {@link #maxMessageSize}
     */
    CompletableFuture<Void> send(ByteBuffer message);

    /** Like {@link #send(ByteBuffer)}, for a whole array. */
    CompletableFuture<Void> send(byte[] message);

    /** Like {@link #send(ByteBuffer)}, for a message that is being received. */
    CompletableFuture<Void> send(Message message);

    /**
     * Like {@link #send(ByteBuffer)} without the copy: the bytes must not change until the future completes, and the
     * future cannot be cancelled: {@code orTimeout} gives a copy, whose time-out does not free the buffer. A direct
     * buffer is fastest. If it cannot be read later, the connection fails with {@link ErrorCode#BAD_BUFFER}.
     */
    CompletableFuture<Void> sendBorrowed(ByteBuffer message);

    /**
     * Returns whether there is room for the next send from the worker's thread, whatever its size.
     * After {@code false}, {@link MessageHandler#onWritable} follows unless the connection closes. Worker's thread only.
     */
    boolean isWritable();

    /** Hands pending output to the link now, rather than at the end of the worker's pass. Any thread. */
    void flush();

    /**
     * Stops calls to {@link MessageHandler#onMessage}; the peer is back-pressured once {@code receive-window} is
     * full. Any thread; on the worker's thread it holds from the next message on. It has no effect after {@link #close}.
     */
    void pause();

    /** Undoes {@link #pause}. Any thread. Held messages are delivered later, never inside this call. */
    void resume();

    /** Sends what was accepted and then ends this direction; the peer may go on sending. Any thread. */
    void shutdownOutput();

    /**
     * Refuses further sends, and ends the connection once both sides hold all that the other had accepted. Messages
     * still on their way here are delivered first. Any thread.
     *
     * @return the same as {@link #closed}; it fails if the peer takes nothing in a whole {@code close-timeout}
     */
    CompletableFuture<Void> close();

    /** Fails the connection at once on both sides, with {@code reason}, dropping what is undelivered. Any thread. */
    void abort(String reason);

    /** Returns a future that completes after an orderly close, or fails with the cause. Any thread. */
    CompletableFuture<Void> closed();

    /** Returns the path in use, or the last one used. Any thread. */
    ConnectionPath path();

    /** Returns who is at the other end. Any thread. */
    Peer peer();

    /** Returns the largest message that may be sent: the smaller of the two ends' settings. Any thread. */
    int maxMessageSize();

    /** Returns the worker that runs this connection's callbacks. Any thread. */
    Worker worker();

    /** Returns the live counters. Any thread. */
    Counters counters();

    /** Keeps an object of the application's with this connection. Any thread. */
    void attach(@Nullable Object attachment);

    /** Returns what was last given to {@link #attach}. Any thread. */
    @Nullable
    Object attachment();
}
