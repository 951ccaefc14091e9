package dev.weft;

import java.net.URI;

/** A place where a node accepts connections. Any thread may use it. Only Weft implements this interface. */
public interface Listener extends AutoCloseable {
    /** Returns the URI as bound: port 0 has become the real port. */
    URI uri();

    /** Returns the node address, which reaches this listener on every transport that it offers. */
    NodeAddress address();

    /** Returns the text to give to {@link Node#connect}: the URI if peers can dial it, else the node address. */
    String peer();

    /** Stops accepting. Open connections carry on, but can no longer move to a new link. */
    @Override
    void close();
}
