package dev.weft.spi;

import dev.weft.SocketFilter;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Where a port accepts links. Worker's thread only. */
public interface Binding extends AutoCloseable {
    /** Returns the addresses that peers can dial, each on one of the request's interfaces. */
    List<Address> addresses();

    /** Returns the request's URI with what the port chose filled in, or nothing if there is nothing to fill in. */
    default Optional<URI> uri() {
        return Optional.empty();
    }

    /** Returns whether a peer can dial {@link #uri}. It cannot if that names a wildcard or a local device. */
    default boolean isUriDialable() {
        return false;
    }

    /**
     * Returns whether the URI asked for every network of the host, as {@code 0.0.0.0} does. If not, other transports
     * listen beside this one only on the wires of {@link #addresses}.
     */
    default boolean isWildcard() {
        return false;
    }

    /**
     * Returns a future that ends once one of {@link #addresses} works, or fails with why it never will. Weft advertises
     * the address only then. Any thread may wait for it, so it must end without the worker's help.
     */
    default Future<?> readiness(Address address) {
        return CompletableFuture.completedFuture(true);
    }

    /**
     * Follows a change of the host: {@code interfaces} replaces those of the request, and {@link #addresses} then has their
     * addresses. An address that both have must stay as it is, since peers hold it.
     *
     * @return false if this binding cannot follow. Weft then asks the port to listen on the new interfaces as well, unless
     *     the request's URI names one address.
     */
    default boolean update(List<InterfaceDescription> interfaces) throws IOException {
        return false;
    }

    /**
     * Passes each socket that is accepted from now on to {@code filter}, and makes links only of those that it gives back.
     *
     * @return false if this binding does not accept sockets
     */
    default boolean filter(SocketFilter filter) {
        return false;
    }

    /** Stops accepting. Links that were accepted stay open. */
    @Override
    void close();
}
