package dev.weft.core.dial;

import dev.weft.NodeAddress;
import dev.weft.WeftException;
import dev.weft.core.path.Uris;
import dev.weft.core.wire.Hello;

/**
 * How every link of one connection starts, whichever transport it takes.
 *
 * @param host the name or address that the peer's certificate must have; empty for a node address, or a URI without one
 */
record Greeting(Hello frame, String host) {
    /** Takes the host from {@code peer}, the text that the application dialled. */
    static Greeting to(String peer, Hello frame) {
        return new Greeting(frame, peer.strip().startsWith(NodeAddress.PREFIX) ? "" : hostOf(peer));
    }

    Greeting toWorker(int worker) {
        return new Greeting(frame.toWorker(worker), host);
    }

    private static String hostOf(String uri) {
        String authority;
        try {
            // URI.getHost() is null for names that resolvers accept, such as those with an underscore.
            authority = Uris.parse(uri).getRawAuthority();
        } catch (WeftException e) {
            // Destination reports it, and nothing is dialled.
            return "";
        }
        if (authority == null) {
            return "";
        }
        String host = authority
                .replaceFirst(".*@", "")
                .replaceFirst(":\\d*$", "")
                .replaceFirst("^\\[([^%]*).*]$", "$1")
                .replaceFirst("\\.$", "");
        return host.isEmpty() ? "localhost" : host;
    }
}
