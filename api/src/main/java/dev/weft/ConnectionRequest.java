package dev.weft;

import java.util.concurrent.CompletableFuture;

/**
 * A peer's wish to connect, which waits until it is given a worker. Call one of the {@code assign} methods once, from any
 * thread, within {@code handshake-timeout}. Only Weft implements this interface.
 */
public interface ConnectionRequest {
    /** Returns who asks. {@link MessageHandler#accepts} has yet to decide on it. */
    Peer peer();

    /** Returns the link on which the peer asks. The connection may take a better one. Its remote device is empty. */
    ConnectionPath path();

    /**
     * Gives the connection to the listener's handler, on the listener's next worker in turn.
     *
     * @throws IllegalStateException if the request has been assigned
     */
    void assign();

    /**
     * Gives the connection to {@code handler} on {@code worker}. That may belong to any node of this process, whose limits
     * then apply; the peer still sees the listener's node. If the peer's only working path is of a transport that cannot
     * hand its links over, the connection stays on the listener's first worker.
     *
     * @return a future that completes after {@link MessageHandler#onOpen}. It fails if the connection is refused, the
     *     listener closes first, or the peer has not come within {@code handshake-timeout}.
     * @throws IllegalArgumentException if only one of the listener's node and the worker's has TLS on
     * @throws IllegalStateException if the request has been assigned
     */
    CompletableFuture<Connection> assign(Worker worker, MessageHandler handler);
}
