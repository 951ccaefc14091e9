package dev.weft;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An ordered, reliable exchange of messages with one peer. It outlives the link that carries it. Each accepted
 * message arrives once and in order, or the connection fails with a cause.
 *
 * <p>No send method changes the position or limit of the buffer that it is given. One that cannot read the
 * buffer throws {@link ErrorCode#BAD_BUFFER}. Futures complete on the worker's thread, and a caller can neither complete nor
 * cancel them, except that of a call. Only Weft implements this interface.
 */
public interface Connection {
    /** The largest message, in bytes, that {@code trySend} takes. */
    int MAX_TRY_SEND_SIZE = 1 << 20;

    /** The largest message, in bytes, that {@link #tryClaim} takes. */
    int MAX_CLAIM_SIZE = 32 << 10;

    /** How many calls and remote accesses each end can have under way. */
    int MAX_OPERATIONS = 1024;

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
     * Like {@link #trySend(ByteBuffer)}, for a message that is written in place. Worker's thread only.
     *
     * @return null if there is no room, so that {@link MessageHandler#onWritable} follows, or if the connection is closed
     * @throws IllegalArgumentException if it is larger than {@link #MAX_CLAIM_SIZE} or {@link #maxMessageSize}
     */
    @Nullable
    Claim tryClaim(int size);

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

    /** Like {@link #send(ByteBuffer)}, for one message that is made of two buffers. */
    default CompletableFuture<Void> send(ByteBuffer header, ByteBuffer body) {
        return send(Part.of(header), Part.of(body));
    }

    /** Like {@link #send(ByteBuffer)}, for one message that is made of the parts, one after the other. */
    CompletableFuture<Void> send(Part... parts);

    /**
     * Like {@link #send(ByteBuffer)} without the copy: the bytes must not change until the future completes, and the
     * future cannot be cancelled: {@code orTimeout} gives a copy, whose time-out does not free the buffer. A direct
     * buffer is fastest. If it cannot be read later, the connection fails with {@link ErrorCode#BAD_BUFFER}.
     */
    CompletableFuture<Void> sendBorrowed(ByteBuffer message);

    /**
     * Like {@link #sendBorrowed(ByteBuffer)}, for a range of a file, which must stay open and unchanged until the future
     * completes. TCP without TLS sends it by {@code sendfile}. The worker waits for pages that are not in memory. The
     * channel's position does not move.
     */
    CompletableFuture<Void> sendBorrowed(FileChannel file, long position, int size);

    /**
     * Sends a copy of the remaining bytes of {@code request} to the peer's {@link MessageHandler#onCall}. Any thread. Calls
     * complete in any order, and a large one delays no other.
     *
     * <p>With {@link #MAX_OPERATIONS} under way or no room, it waits, at most for {@code timeout}. A worker's thread or an
     * interrupted one cannot wait, so there the future may fail with {@link ErrorCode#QUEUE_FULL}.
     *
     * @return the reply, which the caller closes. It fails with {@link ErrorCode#CALL_FAILED}, {@link
     *     ErrorCode#DEADLINE_EXCEEDED}, {@link ErrorCode#CLOSED} if the request was not handled because an end is closing, or
     *     the connection's failure. Cancelling this future, not one derived from it, tells the peer.
     * @throws WeftException with {@link ErrorCode#MESSAGE_TOO_LARGE} if it is larger than {@link #maxMessageSize}
     */
    CompletableFuture<Payload> call(ByteBuffer request, Duration timeout);

    /** Like {@link #call(ByteBuffer, Duration)}, for a whole array. */
    CompletableFuture<Payload> call(byte[] request, Duration timeout);

    /** Like {@link #call(ByteBuffer, Duration)}, for a message that is being received or has been retained. */
    CompletableFuture<Payload> call(Message request, Duration timeout);

    /** Like {@link #call(ByteBuffer, Duration)}, for the parts one after the other. */
    CompletableFuture<Payload> call(List<Part> request, Duration timeout);

    /**
     * Lets the peer use the remaining bytes of a direct buffer, which must stay valid until the region is closed. Any thread.
     * A mapped one behaves as a {@linkplain #share(FileChannel, long, long, Access) shared file} does.
     *
     * @throws IllegalArgumentException if the buffer is on the heap, or is read-only and {@code access} allows writing
     */
    Region share(ByteBuffer memory, Access access);

    /** Like {@link #share(ByteBuffer, Access)}, for a whole block. */
    default Region share(Block block, Access access) {
        return share(block, 0, block.size(), access);
    }

    /** Like {@link #share(ByteBuffer, Access)}, for a range of a block. */
    Region share(Block block, long offset, long size, Access access);

    /**
     * Like {@link #share(ByteBuffer, Access)}, for a range of a file, which it maps. The channel may then be closed. The
     * worker waits for pages that are not in memory. If the file is truncated, accesses beyond its end fail, and one that is
     * under way fails the connection. Its atomics exclude each other within this JVM, but not other users of the file.
     *
     * @throws IllegalArgumentException if the file ends before the range does, or is not open for that access
     */
    Region share(FileChannel file, long position, long size, Access access) throws IOException;

    /**
     * Fills the remaining bytes of {@code into} from a region that the peer has shared. Any thread. The buffer is Weft's
     * until the future completes, and its position does not move. It waits for room as {@link #call} does, without a limit.
     * Remote accesses that are under way together happen in any order. The worker must be able to use the buffer, which rules
     * out a confined arena; if it goes bad, the access or the connection fails with {@link ErrorCode#BAD_BUFFER}.
     *
     * @return a future that fails with {@link ErrorCode#ACCESS_DENIED}, or as that of a call does
     */
    CompletableFuture<Void> get(long key, long offset, ByteBuffer into);

    /**
     * Like {@link #get}, in the other direction. Once the future has succeeded, the owner sees the bytes, and this put never
     * writes again. After the connection's failure it may have been done in part, or be done yet.
     */
    CompletableFuture<Void> put(long key, long offset, ByteBuffer from);

    /**
     * Adds to the big-endian {@code long} at {@code offset}, atomically and exactly once. Its address must be a multiple of
     * eight. Otherwise it is like {@link #get}.
     *
     * @return the value before
     */
    CompletableFuture<Long> fetchAdd(long key, long offset, long delta);

    /**
     * Like {@link #fetchAdd}, but stores {@code value} if it finds {@code expected}.
     *
     * @return whether it did
     */
    CompletableFuture<Boolean> compareAndSet(long key, long offset, long expected, long value);

    /**
     * Returns whether there is room for the next send from the worker's thread, whatever its size.
     * After {@code false}, {@link MessageHandler#onWritable} follows unless the connection closes. Worker's thread only.
     */
    boolean isWritable();

    /** Hands pending output to the link now, rather than at the end of the worker's pass. Any thread. */
    void flush();

    /**
     * Stops the delivery of messages, requests and answers; the peer is back-pressured once {@code receive-window} is
     * full. Any thread; on the worker's thread it holds from the next message on. A large answer or put that has begun
     * to arrive still completes. It has no effect after {@link #close}.
     */
    void pause();

    /** Undoes {@link #pause}. Any thread. Held messages are delivered later, never inside this call. */
    void resume();

    /**
     * Sends what was accepted, finishes the calls under way, and then ends this direction. The peer may go on sending
     * messages, but its later calls and remote accesses fail. Any thread.
     */
    void shutdownOutput();

    /**
     * Refuses further sends, and ends the connection once both sides hold all that the other had accepted. Messages
     * still on their way here are delivered first, and calls under way are finished. Any thread.
     *
     * @return the same as {@link #closed}; it fails if none of that moves in a whole {@code close-timeout}
     */
    CompletableFuture<Void> close();

    /** Fails the connection at once on both sides, with {@code reason}, dropping what is undelivered. Any thread. */
    void abort(String reason);

    /** Returns a future that completes after an orderly close, or fails with the cause. Any thread. */
    CompletableFuture<Void> closed();

    /** Returns the path in use, or the last one used. Any thread. */
    ConnectionPath path();

    /** Returns each path that it has used, in the order of first use. The figures trail by some tens of milliseconds. Any thread. */
    List<LaneUse> lanes();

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
