package dev.weft.spi;

import java.io.IOException;
import java.net.URI;
import java.util.List;

/** A probed plugin, for one node. Its methods may be called from several threads at once. */
public interface Transport extends AutoCloseable {
    /**
     * Reads the host again and returns every interface, usable or not. Called off the workers. Weft keeps the
     * result, and asks again when the host's networks change, when a path fails, and about every ten seconds.
     *
     * @throws TransportException with the reason that there are none, and a remedy
     */
    List<InterfaceDescription> interfaces() throws IOException;

    /**
     * Returns the ways to dial {@code uri}, best first. Called off the workers, so it may look up a name.
     *
     * @param interfaces what {@link #interfaces} last returned. For a URI with an IP address, Weft keeps the result
     *     for as long as it keeps these.
     * @throws IllegalArgumentException if the URI is malformed, or this transport is dialled by node address only
     * @throws IOException if it is well-formed but leads nowhere
     */
    default List<Target> resolve(URI uri, List<InterfaceDescription> interfaces) throws IOException {
        throw new IllegalArgumentException("this transport is dialled by the node address that its listener gives");
    }

    /**
     * Returns a {@link StreamPort} or a {@link DatagramPort} for one worker. Called on that worker, when it first needs
     * the transport.
     */
    Port open(PortContext context) throws IOException;

    /** Releases what the probe took. Called once, after every port has been closed. */
    @Override
    default void close() {}

    /**
     * One way to dial a URI.
     *
     * @param local the interface to leave from
     * @param remote where to go; its device may be empty
     */
    record Target(InterfaceDescription local, Address remote) {}
}
