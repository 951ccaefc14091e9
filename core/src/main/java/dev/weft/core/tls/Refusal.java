package dev.weft.core.tls;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Optional;

/** Says why this node refuses a peer's certificate, and what to do about it. */
final class Refusal extends CertificateException {
    private static final long serialVersionUID = 1;

    private final String remedy;

    Refusal(String reason, String remedy) {
        super(reason);
        this.remedy = remedy;
    }

    String remedy() {
        return remedy;
    }

    /** Returns how {@code certificate} is out of date, if it is, as the end of a sentence. */
    static Optional<String> lapse(X509Certificate certificate) {
        Instant now = Instant.now();
        Instant start = certificate.getNotBefore().toInstant();
        Instant end = certificate.getNotAfter().toInstant();
        if (now.isAfter(end)) {
            return Optional.of("has expired: " + Identity.of(certificate) + " was valid until " + end);
        }
        return now.isBefore(start)
                ? Optional.of("is not valid yet: " + Identity.of(certificate) + " is valid from " + start)
                : Optional.empty();
    }
}
