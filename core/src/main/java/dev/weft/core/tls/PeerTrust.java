package dev.weft.core.tls;

import dev.weft.spi.PeerText;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * The JDK's checks of a peer's chain and host name, with what they leave out: the dates of the trusted certificates
 * themselves, and the {@link PeerRules}. Refusing here, inside the handshake, sends the peer an alert.
 */
final class PeerTrust extends X509ExtendedTrustManager {
    private final List<X509Certificate> trusted;
    private final X509ExtendedTrustManager trustingAll;
    private final PeerRules rules;

    PeerTrust(List<X509Certificate> trusted, PeerRules rules) throws CertificateException {
        this.trusted = trusted;
        this.trustingAll = trusting(trusted);
        this.rules = rules;
    }

    private static X509ExtendedTrustManager trusting(List<X509Certificate> certificates) throws CertificateException {
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (X509Certificate certificate : certificates) {
                store.setCertificateEntry(Integer.toString(store.size()), certificate);
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new CertificateException(e);
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        check(chain[0], engine, manager -> manager.checkClientTrusted(chain, authType, engine));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        check(chain[0], engine, manager -> manager.checkServerTrusted(chain, authType, engine));
    }

    private interface Validation {
        void by(X509ExtendedTrustManager manager) throws CertificateException;
    }

    private void check(X509Certificate own, SSLEngine engine, Validation validation) throws CertificateException {
        rules.checkDates(own);
        List<X509Certificate> usable = trusted.stream()
                .filter(anchor -> Refusal.lapse(anchor).isEmpty() && !isReissued(anchor, own))
                .toList();
        if (usable.isEmpty()) {
            throw untrusted(own, validation);
        }
        try {
            validation.by(usable.size() == trusted.size() ? trustingAll : trusting(usable));
        } catch (CertificateException e) {
            if (TlsFailures.isWrongHost(e)) {
                throw new Refusal(
                        "the peer's TLS certificate is for " + Identity.of(own) + ", not for "
                                + PeerText.escape(String.valueOf(engine.getPeerHost())) + " ("
                                + PeerText.escape(String.valueOf(e.getMessage())) + ")",
                        TlsFailures.NAME_THE_HOST);
            }
            throw TlsFailures.isUnknownAuthority(e) ? untrusted(own, validation) : e;
        }
        rules.checkNames(own);
    }

    /** The JDK takes any certificate with a trusted one's subject and key for that one, whatever names it claims. */
    private static boolean isReissued(X509Certificate anchor, X509Certificate own) {
        return anchor.getPublicKey().equals(own.getPublicKey())
                && !Identity.of(anchor).equals(Identity.of(own));
    }

    private Refusal untrusted(X509Certificate own, Validation validation) {
        for (X509Certificate anchor : trusted) {
            Optional<String> lapse = Refusal.lapse(anchor);
            if (lapse.isPresent() && vouches(anchor, validation)) {
                return new Refusal(
                        "the certificate in tls.trust-store that vouches for the peer " + lapse.get(), PeerRules.RENEW);
            }
        }
        return new Refusal(
                "this node does not trust the peer's TLS certificate, which is for " + Identity.of(own) + " and from "
                        + PeerText.escape(own.getIssuerX500Principal().getName()),
                TlsFailures.TRUST_THE_PEER);
    }

    private static boolean vouches(X509Certificate anchor, Validation validation) {
        try {
            validation.by(trusting(List.of(anchor)));
            return true;
        } catch (CertificateException e) {
            return false;
        }
    }

    /** Names none, so that a dialler always shows its certificate, also one that is trusted without its authority. */
    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw withoutEngine();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw withoutEngine();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw withoutEngine();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw withoutEngine();
    }

    private static CertificateException withoutEngine() {
        return new CertificateException("the security provider did not pass its SSLEngine to the trust manager");
    }
}
