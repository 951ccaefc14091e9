package dev.weft.core.tls;

import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.function.Predicate;

/** What Weft asks of a peer's own certificate, whichever trust manager has passed it. */
record PeerRules(Predicate<Identity> allowedNames) {
    static final String RENEW = "renew it, or correct this host's clock";

    /** The JDK does not look at the dates of a certificate that is itself in the trust store. */
    void checkDates(X509Certificate own) throws Refusal {
        Optional<String> lapse = Refusal.lapse(own);
        if (lapse.isPresent()) {
            throw new Refusal("the peer's TLS certificate " + lapse.get(), RENEW);
        }
    }

    void checkNames(X509Certificate own) throws Refusal {
        Identity identity = Identity.of(own);
        if (!allowedNames.test(identity)) {
            throw new Refusal(
                    "the peer's TLS certificate is for " + identity + ", and tls.peer-names lists none of these",
                    "if this is the right peer, add one of them to tls.peer-names");
        }
    }
}
