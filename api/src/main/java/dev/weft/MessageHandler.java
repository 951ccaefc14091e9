package dev.weft;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Receives a connection's messages and events, all on its worker's thread and never inside a call to the connection.
 * A callback must not block. An exception from one fails only that connection.
 */
@FunctionalInterface
public interface MessageHandler {
    /** Takes one message, which is valid only until this call returns. */
    void onMessage(Connection from, Message message);

    /**
     * Takes one request, exactly once. {@code request} is valid only until this returns, while {@code call} can be answered
     * later. An exception fails only this call.
     */
    default void onCall(Connection from, Message request, Call call) {
        call.fail("the handler takes no calls");
    }

    /**
     * Asks where to put the next message. Weft asks once for every message of more than 32 KiB, and for nothing else. A direct
     * buffer is fastest, since a link can read straight into it. {@code size} is so far only the peer's claim.
     *
     * @return null for Weft's own memory, or a writable buffer with at least {@code size} bytes remaining. The message
     *     goes to its position, which does not move. The connection's next {@link #onMessage} says that it
     *     is filled, and its view reads from it. The buffer is Weft's until that call returns, or else until {@link
     *     #onClose}.
     */
    default @Nullable ByteBuffer bufferFor(Connection from, int size) {
        return null;
    }

    /**
     * On a listener's handler: chooses the worker and the handler of a new connection, now or later. It is called on the
     * listener's first worker, and not for a failover or for {@link Node#reach}.
     */
    default void onRequest(ConnectionRequest request) {
        request.assign();
    }

    /** Decides, before a connection exists, whether to talk to {@code peer}. Called on both ends. */
    default boolean accepts(Peer peer) {
        return true;
    }

    /** Comes first on every connection. */
    default void onOpen(Connection connection) {}

    /**
     * Says that there is room again after back-pressure. A paused connection also hears this once it is closed for
     * sending, so that a handler that resumes here gets the remaining messages.
     */
    default void onWritable(Connection connection) {}

    /** Says that the peer's last message has been delivered: it has called {@code shutdownOutput} or {@code close}. */
    default void onEndOfInput(Connection connection) {}

    /** Says that the connection has moved to a new link, which {@link Connection#path} describes. */
    default void onPathChanged(Connection connection, ConnectionPath previous) {}

    /**
     * Says that nothing can reach the peer for now: the link is lost, or has not answered for {@code suspect-timeout}, which a
     * paused peer also causes. Sends are still accepted. {@link #onLinkUp} or {@link #onClose} follows.
     */
    default void onLinkDown(Connection connection, String cause) {}

    /** Says that the peer answers again after {@link #onLinkDown}, on the same link or a new one. */
    default void onLinkUp(Connection connection) {}

    /**
     * Says that the peer's listener is {@linkplain Listener#shutdown stopping}. The connection still works, so that requests
     * under way are answered: send new ones elsewhere, and close it when you are done.
     */
    default void onGoAway(Connection connection) {}

    /** Comes last, exactly once; {@code failure} is null after an orderly close. */
    default void onClose(Connection connection, @Nullable WeftException failure) {}
}
