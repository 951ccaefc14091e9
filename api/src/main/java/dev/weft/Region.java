package dev.weft;

import java.util.concurrent.CompletableFuture;

/**
 * Memory that the peer of one connection may use, until it is closed or the connection ends. Any thread. Only Weft
 * implements this interface.
 */
public interface Region {
    /** Returns the number that names it to the peer. Send it in a message. It means nothing on any other connection. */
    long key();

    /** Returns the length in bytes. */
    long size();

    /**
     * Ends the sharing. Gets and puts that are under way may fail, and such a put may have written a part.
     *
     * @return a future that completes once the peer can no longer touch the memory; it never fails
     */
    CompletableFuture<Void> close();
}
