package dev.weft.spi;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/**
 * A port whose packets may be dropped, repeated, reordered, padded or damaged. Weft adds connections and reliability,
 * so the plugin need not know who sent a packet.
 */
public non-sealed interface DatagramPort extends Port {
    /**
     * Opens an endpoint with an address of its own. Weft opens one on each interface for each listener, and one more
     * for all the links that it dials. An endpoint that is slow to set up may return at once and finish off the worker.
     *
     * @param uri the listener's URI, if it names this transport and this is its first worker
     * @throws IllegalArgumentException if the URI is malformed
     */
    DatagramEndpoint open(InterfaceDescription local, Optional<URI> uri, DatagramHandler handler) throws IOException;

    /**
     * Returns those of {@code interfaces} that a listener's URI names. By default its authority is a device's name, as
     * in {@code raweth://eth0}.
     *
     * @throws IllegalArgumentException if the URI is malformed
     */
    default List<InterfaceDescription> select(URI uri, List<InterfaceDescription> interfaces) throws IOException {
        return interfaces.stream()
                .filter(local -> local.device().equals(uri.getAuthority()))
                .toList();
    }
}
