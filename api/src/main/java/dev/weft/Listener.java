package dev.weft;

import java.net.URI;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A place where a node accepts connections. Any thread may use it. Only Weft implements this interface. */
public interface Listener extends AutoCloseable {
    /** Returns the URI as bound: port 0 has become the real port. */
    URI uri();

    /**
     * Returns the node address, which reaches this listener on every transport that it offers. It follows the host's
     * addresses as they come and go; an earlier value works for as long as one of its addresses does.
     */
    NodeAddress address();

    /** Returns the text to give to {@link Node#connect}: the URI if peers can dial it, else the node address. */
    String peer();

    /**
     * Stops gracefully: it does as {@link #close}, and tells the peers of its connections by {@link
     * MessageHandler#onGoAway}. Connections work on until they are closed; after {@code grace}, this side closes the rest.
     *
     * <pre>{@code
     * listener.shutdown(Duration.ofSeconds(20)).join();    // a new process can take the port meanwhile
     * node.close();
     * }</pre>
     *
     * @return a future that completes once all its connections have ended, in whatever way
     */
    CompletableFuture<Void> shutdown(Duration grace);

    /**
     * Stops accepting, and frees the URI. Open connections carry on. One that loses its link resumes only if another
     * transport leads here.
     */
    @Override
    void close();
}
