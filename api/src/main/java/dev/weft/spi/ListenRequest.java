package dev.weft.spi;

import java.net.URI;
import java.util.List;
import java.util.Optional;

/**
 * Where a port should listen.
 *
 * @param uri the application's URI if it names this transport; else empty, and the port listens on all of {@code
 *     interfaces} at addresses of its own choice
 * @param secondary whether another worker has bound the URI already; this port then listens on the same interfaces
 *     at a port number or name of its own choice. A {@link HandOverPort} is not asked to.
 * @param interfaces the usable interfaces that the settings allow
 */
public record ListenRequest(Optional<URI> uri, boolean secondary, List<InterfaceDescription> interfaces) {
    public ListenRequest {
        interfaces = List.copyOf(interfaces);
    }
}
