package dev.weft.spi;

import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Sends and receives packets at one address. It never blocks. Worker's thread only. */
public interface DatagramEndpoint extends AutoCloseable {
    /** Returns the address at which peers reach this endpoint. Its bytes travel in one packet, so keep them few. */
    Address address();

    /** Returns the most bytes that one packet can carry, at least 256. A link uses the smaller of its two ends' values. */
    int maxDatagramSize();

    /** Returns whether damaged packets never reach the handler, so that Weft can save its own checksum. */
    default boolean isChecksummed() {
        return false;
    }

    /** Returns a URI that peers can dial to reach this endpoint, if there is one. */
    default Optional<URI> uri() {
        return Optional.empty();
    }

    /**
     * Returns a future that ends once an endpoint that opens in the background works, or fails with why it never will.
     * Any thread may wait for it, so it must end without the worker's help. The handler must hear of a failure too.
     */
    default Future<?> readiness() {
        return CompletableFuture.completedFuture(true);
    }

    /**
     * Prepares to send to another endpoint, without sending anything. Several links to one address may be open. If
     * the address is malformed, any runtime exception may be thrown.
     */
    DatagramLink linkTo(Address remote) throws IOException;

    /** Ends a batch: the committed packets of all this endpoint's links leave now. */
    default void flush() throws IOException {}

    /** Closes the endpoint and its links. No handler is called after this. */
    @Override
    void close();
}
