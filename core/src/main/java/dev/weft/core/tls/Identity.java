package dev.weft.core.tls;

import dev.weft.Peer;
import dev.weft.spi.PeerText;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;

/**
 * Who a certificate says its holder is. Keys, dates and issuers are no part of it, since they change on renewal.
 *
 * @param names the alternative names as {@link Peer} gives them, with host names in lower case
 */
public record Identity(X500Principal subject, List<String> names) {
    static final String DNS = "DNS:";

    static Identity of(X509Certificate certificate) {
        return new Identity(
                certificate.getSubjectX500Principal(),
                new Peer(new UUID(0, 0), List.of(certificate))
                        .alternativeNames().stream()
                                .map(name -> name.startsWith(DNS) ? host(name.substring(DNS.length())) : name)
                                .toList());
    }

    static String host(String name) {
        return DNS + name.toLowerCase(Locale.ROOT);
    }

    /** Returns whether {@code now} may carry on a session of {@code owner}: the same node, proving all that it did. */
    public static boolean continues(Peer owner, Peer now) {
        if (!owner.nodeId().equals(now.nodeId())) {
            return false;
        }
        if (owner.certificates().isEmpty() || now.certificates().isEmpty()) {
            return owner.certificates().equals(now.certificates());
        }
        Identity first = of(owner.certificates().get(0));
        Identity later = of(now.certificates().get(0));
        // Authorities such as SPIRE give every certificate the same subject, so the names count as much.
        return later.subject.equals(first.subject) && later.names.containsAll(first.names);
    }

    /** Says why {@link #continues} is false. */
    public static String difference(Peer owner, Peer now) {
        return owner.nodeId().equals(now.nodeId())
                ? "the connection belongs to " + describe(owner) + ", but the TLS certificate is now for "
                        + describe(now)
                : "the connection belongs to another node";
    }

    private static String describe(Peer peer) {
        return peer.certificates().isEmpty()
                ? "nobody"
                : of(peer.certificates().get(0)).toString();
    }

    /** Returns text that is safe for a log. */
    @Override
    public String toString() {
        return PeerText.escape(Stream.concat(Stream.of(subject.getName()), names.stream())
                .filter(name -> !name.isEmpty())
                .collect(Collectors.joining(", ", "[", "]")));
    }
}
