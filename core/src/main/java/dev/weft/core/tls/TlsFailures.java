package dev.weft.core.tls;

import dev.weft.spi.PeerText;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.util.Objects;
import java.util.stream.Stream;

/** Says in words why TLS failed. The engine tells some causes apart only by its message. */
final class TlsFailures {
    private static final String TRUST_THE_PEER =
            "add the authority that signed the peer's certificate to tls.trust-store";

    private TlsFailures() {}

    static TransportException explain(Exception failure, boolean wasEstablished) {
        String detail = PeerText.escape(String.valueOf(failure.getMessage()));
        if (causedBy(failure, CertificateExpiredException.class)
                || causedBy(failure, CertificateNotYetValidException.class)) {
            return new TransportException(
                    "the peer's TLS certificate has expired or is not valid yet",
                    "renew it, or correct this host's clock",
                    failure);
        }
        if (causedBy(failure, CertPathBuilderException.class) || causedBy(failure, CertPathValidatorException.class)) {
            return new TransportException(
                    "this node does not trust the peer's TLS certificate", TRUST_THE_PEER, failure);
        }
        if (causedBy(failure, CertificateException.class)) {
            return new TransportException("this node refused the peer's TLS certificate: " + detail, "", failure);
        }
        if (detail.contains("Empty") && detail.contains("certificate chain")) {
            return new TransportException(
                    "the peer has no TLS certificate that this node trusts", TRUST_THE_PEER, failure);
        }
        if (detail.contains("Received fatal alert")) {
            return detail.contains("certificate") || detail.contains("unknown_ca")
                    ? new TransportException(
                            "the peer does not trust this node's TLS certificate (" + detail + ")",
                            "check that it has not expired, and that the peer's tls.trust-store holds its authority",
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

    private static boolean causedBy(Throwable failure, Class<? extends Throwable> kind) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).anyMatch(kind::isInstance);
    }
}
