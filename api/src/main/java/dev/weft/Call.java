package dev.weft;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * A request that awaits its answer. Give exactly one, from any thread and at any time; a second throws {@link
 * IllegalStateException}. An answer to a call that has been {@linkplain #isCancelled cancelled} is dropped. A method that
 * throws leaves the call open. Only Weft implements this interface.
 */
public interface Call {
    /**
     * Answers with a copy of the remaining bytes of {@code reply}, whose position does not move. Off a worker, a large reply
     * waits for room.
     *
     * @throws WeftException with {@link ErrorCode#MESSAGE_TOO_LARGE} or {@link ErrorCode#BAD_BUFFER}
     */
    void reply(ByteBuffer reply);

    /** Like {@link #reply(ByteBuffer)}, for a whole array. */
    void reply(byte[] reply);

    /** Like {@link #reply(ByteBuffer)}, for a message that is being received or has been retained. */
    void reply(Message reply);

    /** Like {@link #reply(ByteBuffer)}, for the parts one after the other. */
    void reply(Part... parts);

    /**
     * Like {@link #reply(ByteBuffer)} without the copy.
     *
     * @return a future that completes when the buffer is free again, whether or not the caller got the reply
     */
    CompletableFuture<Void> replyBorrowed(ByteBuffer reply);

    /** Fails the caller's future with {@link ErrorCode#CALL_FAILED} and the first 1,000 characters of {@code reason}. */
    void fail(String reason);

    /** Returns whether nobody waits any more: the caller has cancelled, its deadline has passed or the connection has ended. */
    boolean isCancelled();

    /** Returns a future that completes on the worker if the call is cancelled before it is answered, and otherwise never. */
    CompletableFuture<Void> cancelled();
}
