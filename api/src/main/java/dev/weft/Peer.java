package dev.weft;

import dev.weft.spi.PeerText;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The other end of a connection. Immutable.
 *
 * @param nodeId its random id
 * @param certificates the chain that it sent with TLS when the connection opened, its own certificate first; empty
 *     without TLS
 */
public record Peer(UUID nodeId, List<X509Certificate> certificates) {
    /** The kinds of alternative name, by their tags in RFC 5280. */
    private static final List<String> NAME_KINDS =
            List.of("otherName", "email", "DNS", "x400Address", "dirName", "ediPartyName", "URI", "IP", "RID");

    public Peer {
        certificates = List.copyOf(certificates);
    }

    /**
     * Returns the subject of the peer's certificate, such as {@code CN=alpha}, or else the first of its
     * {@link #alternativeNames}; empty without TLS.
     */
    public Optional<String> identity() {
        return certificates.stream()
                .findFirst()
                .map(own -> own.getSubjectX500Principal().getName())
                .filter(subject -> !subject.isEmpty())
                .or(() -> alternativeNames().stream().findFirst());
    }

    /**
     * Returns the subject alternative names of the peer's certificate, in its order and each with its kind:
     * {@code DNS:alpha.example.com}, {@code IP:10.0.0.1}, {@code URI:spiffe://example.com/alpha} or
     * {@code email:alpha@example.com}. Names that are not text are in hexadecimal. Empty without TLS.
     */
    public List<String> alternativeNames() {
        try {
            Collection<List<?>> names =
                    certificates.isEmpty() ? null : certificates.get(0).getSubjectAlternativeNames();
            return names == null ? List.of() : names.stream().map(Peer::format).toList();
        } catch (CertificateParsingException e) {
            return List.of();
        }
    }

    private static String format(List<?> name) {
        return NAME_KINDS.get((Integer) name.get(0)) + ":"
                + (name.get(1) instanceof byte[] encoded ? HexFormat.of().formatHex(encoded) : name.get(1));
    }

    @Override
    public String toString() {
        return "node " + nodeId
                + identity().map(name -> " (" + PeerText.escape(name) + ")").orElse("");
    }
}
