package dev.weft;

import dev.weft.spi.PeerText;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The other end of a connection.
 *
 * @param nodeId its random id
 * @param certificates the chain that it proved with TLS, its own certificate first; empty without TLS
 */
public record Peer(UUID nodeId, List<X509Certificate> certificates) {
    public Peer {
        certificates = List.copyOf(certificates);
    }

    /** Returns the subject of the peer's certificate, such as {@code CN=alpha}; empty without TLS. */
    public Optional<String> identity() {
        return certificates.stream()
                .findFirst()
                .map(own -> own.getSubjectX500Principal().getName());
    }

    @Override
    public String toString() {
        return "node " + nodeId
                + identity().map(name -> " (" + PeerText.escape(name) + ")").orElse("");
    }
}
