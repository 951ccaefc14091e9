package dev.weft.core.tls;

import dev.weft.spi.PeerText;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertPathValidatorException.BasicReason;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.PKIXReason;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Says in words why TLS failed. The engine tells some causes apart only by its message. */
final class TlsFailures {
    static final String TRUST_THE_PEER = "add the authority that signed the peer's certificate to tls.trust-store, and"
            + " have the peer send any intermediate ones";
    static final String NAME_THE_HOST =
            "dial a name that the certificate has, or add this one to its alternative names;"
                    + " or list the peer in tls.peer-names and set tls.verify-host = false";

    private static final Pattern WRONG_HOST =
            Pattern.compile("No subject alternative|No name matching|Illegal given domain name");

    private TlsFailures() {}

    static TransportException explain(Exception failure, boolean wasEstablished) {
        String detail = PeerText.escape(String.valueOf(failure.getMessage()));
        Optional<Refusal> refusal = cause(failure, Refusal.class);
        if (refusal.isPresent()) {
            return new TransportException(
                    String.valueOf(refusal.get().getMessage()), refusal.get().remedy(), failure);
        }
        if (causedBy(failure, CertificateExpiredException.class)
                || causedBy(failure, CertificateNotYetValidException.class)) {
            return new TransportException(
                    "the peer's TLS certificate, or an authority in its chain, has expired or is not valid yet",
                    PeerRules.RENEW,
                    failure);
        }
        if (isWrongHost(failure)) {
            return new TransportException(
                    "the peer's TLS certificate is not for the host that was dialled (" + detail + ")",
                    NAME_THE_HOST,
                    failure);
        }
        if (isUnknownAuthority(failure)) {
            return new TransportException(
                    "this node does not trust the peer's TLS certificate", TRUST_THE_PEER, failure);
        }
        if (causedBy(failure, CertificateException.class)) {
            return new TransportException(
                    "this node refused the peer's TLS certificate: " + detail,
                    detail.contains("key usage")
                            ? "issue it for server auth and client auth, since both ends show a certificate"
                            : "",
                    failure);
        }
        if (detail.contains("Empty") && detail.contains("certificate chain")) {
            return new TransportException(
                    "the peer has no TLS certificate that this node trusts", TRUST_THE_PEER, failure);
        }
        if (detail.contains("Received fatal alert")) {
            return detail.contains("certificate") || detail.contains("unknown_ca")
                    ? new TransportException(
                            "the peer does not trust this node's TLS certificate (" + detail + ")",
                            "the peer's log or error says why: its authority, its dates, its usages or its names",
                            failure)
                    : new TransportException("the peer ended TLS (" + detail + ")", "see the peer's log", failure);
        }
        return wasEstablished
                ? new TransportException("a TLS record was damaged or forged (" + detail + ")", "", failure)
                : new TransportException(
                        "the TLS handshake failed (" + detail + ")",
                        "both ends need TLS 1.3, each with a key and a certificate",
                        failure);
    }

    static TransportException cutShort(IOException cause) {
        return new TransportException(
                "the link ended during the TLS handshake (" + cause.getMessage() + ")", "see the peer's log", cause);
    }

    static boolean isWrongHost(Exception failure) {
        return cause(failure, CertificateException.class)
                .filter(refusal ->
                        WRONG_HOST.matcher(String.valueOf(refusal.getMessage())).lookingAt())
                .isPresent();
    }

    static boolean isUnknownAuthority(Exception failure) {
        return causedBy(failure, CertPathBuilderException.class)
                || cause(failure, CertPathValidatorException.class)
                        .filter(invalid -> invalid.getReason() == PKIXReason.NO_TRUST_ANCHOR
                                || invalid.getReason() == BasicReason.INVALID_SIGNATURE)
                        .isPresent();
    }

    private static boolean causedBy(Throwable failure, Class<? extends Throwable> kind) {
        return cause(failure, kind).isPresent();
    }

    private static <T> Optional<T> cause(Throwable failure, Class<T> kind) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(kind::isInstance)
                .map(kind::cast)
                .findFirst();
    }
}
