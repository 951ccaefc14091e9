package dev.weft.core.tls;

import static dev.weft.core.settings.CoreSettings.TLS_CERTIFICATE;
import static dev.weft.core.settings.CoreSettings.TLS_KEY;
import static dev.weft.core.settings.CoreSettings.TLS_KEY_PASSWORD;
import static dev.weft.core.settings.CoreSettings.TLS_KEY_STORE;
import static dev.weft.core.settings.CoreSettings.TLS_KEY_STORE_PASSWORD;
import static dev.weft.core.settings.CoreSettings.TLS_TRUST_STORE;
import static dev.weft.core.settings.CoreSettings.TLS_TRUST_STORE_PASSWORD;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.core.settings.CoreSettings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.UnrecoverableKeyException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** One reading of the files that the {@code tls.*} settings name. Faults are a {@link SettingsException}. */
record KeyStores(TlsFile key, TlsFile certificate, TlsFile trust) {
    /** A context, and the certificate that it shows. */
    record Loaded(SSLContext context, X509Certificate own) {}

    /** Returns nothing if TLS is off. */
    static Optional<KeyStores> read(Settings settings) {
        List<Setting<?>> given = CoreSettings.ALL.stream()
                .filter(setting -> setting.key().startsWith("tls."))
                .filter(setting -> !settings.find(setting).equals(setting.defaultValue()))
                .toList();
        if (given.isEmpty()) {
            return Optional.empty();
        }
        boolean separate = given.contains(TLS_KEY) || given.contains(TLS_CERTIFICATE);
        if (separate && given.contains(TLS_KEY_STORE)) {
            throw new SettingsException(
                    "set either " + TLS_KEY_STORE + ", or " + TLS_KEY + " and " + TLS_CERTIFICATE + ", not both");
        }
        // Half a configuration must mean neither plain text nor trust in every public authority.
        for (Setting<String> needed : separate
                ? List.of(TLS_KEY, TLS_CERTIFICATE, TLS_TRUST_STORE)
                : List.of(TLS_KEY_STORE, TLS_TRUST_STORE)) {
            if (!given.contains(needed)) {
                throw new SettingsException(given.get(0) + " is set, but " + needed + " is not; TLS needs both "
                        + TLS_TRUST_STORE + " and this node's key: " + TLS_KEY + " with " + TLS_CERTIFICATE + ", or "
                        + TLS_KEY_STORE);
            }
        }
        TlsFile key = separate
                ? new TlsFile(settings, TLS_KEY, TLS_KEY_PASSWORD)
                : new TlsFile(settings, TLS_KEY_STORE, TLS_KEY_STORE_PASSWORD);
        return Optional.of(new KeyStores(
                key,
                separate ? new TlsFile(settings, TLS_CERTIFICATE, TLS_KEY_PASSWORD) : key,
                new TlsFile(settings, TLS_TRUST_STORE, TLS_TRUST_STORE_PASSWORD)));
    }

    boolean canBeReadAgain() {
        return Stream.of(key, certificate, trust).allMatch(TlsFile::isRegular);
    }

    Loaded load(PeerRules rules) {
        try {
            KeyStore store = key.isPem() || !key.equals(certificate) ? fromPem() : fromPkcs12(key);
            X509Certificate own = ownCertificate(store);
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(store, key.password());
            SSLContext context = SSLContext.getInstance(Tls.PROTOCOL);
            context.init(keys.getKeyManagers(), new TrustManager[] {new PeerTrust(trusted(), rules)}, null);
            return new Loaded(context, own);
        } catch (UnrecoverableKeyException e) {
            throw key.problem(TLS_KEY_STORE_PASSWORD + " does not open its private key");
        } catch (GeneralSecurityException | IOException e) {
            throw new SettingsException("the tls.* files cannot be used: " + e.getMessage());
        }
    }

    private X509Certificate ownCertificate(KeyStore store) throws GeneralSecurityException {
        for (String alias : Collections.list(store.aliases())) {
            if (store.getCertificateChain(alias) != null) {
                return (X509Certificate) store.getCertificate(alias);
            }
        }
        throw key.problem("it holds no private key with a certificate");
    }

    private List<X509Certificate> trusted() throws GeneralSecurityException {
        if (trust.isPem()) {
            return new PemFile(trust).certificates();
        }
        KeyStore store = fromPkcs12(trust);
        List<X509Certificate> found = new ArrayList<>();
        for (String alias : Collections.list(store.aliases())) {
            if (store.getCertificate(alias) instanceof X509Certificate trusted) {
                found.add(trusted);
            }
        }
        if (found.isEmpty()) {
            throw trust.problem("it holds no trusted certificate, as Java sees only those that keytool -importcert"
                    + " has marked; name the authority's PEM file instead");
        }
        return found;
    }

    private static KeyStore fromPkcs12(TlsFile file) throws GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        try {
            store.load(new ByteArrayInputStream(file.content()), file.password());
            return store;
        } catch (IOException e) {
            throw e.getCause() instanceof UnrecoverableKeyException
                    ? file.wrongPassword()
                    : file.problem("it is neither PEM text in ASCII nor a whole PKCS#12 file");
        }
    }

    private KeyStore fromPem() throws GeneralSecurityException, IOException {
        PKCS8EncodedKeySpec encoded = new PemFile(key)
                .key()
                .orElseThrow(() -> key.problem(
                        key.equals(certificate)
                                ? "it holds no private key; for separate PEM files, set " + TLS_CERTIFICATE + " and "
                                        + TLS_KEY + " to one each"
                                : "it holds no PEM private key, which starts with -----BEGIN PRIVATE KEY-----"));
        List<X509Certificate> certificates = new PemFile(certificate).certificates();
        for (X509Certificate own : certificates) {
            Optional<PrivateKey> secret = keyLike(encoded, own.getPublicKey());
            if (secret.isPresent() && arePair(secret.get(), own.getPublicKey())) {
                KeyStore store = KeyStore.getInstance("PKCS12");
                store.load(null, null);
                store.setKeyEntry("own", secret.get(), key.password(), chainOf(own, certificates));
                return store;
            }
        }
        throw key.problem("its private key is damaged, or does not belong to the certificate for "
                + Identity.of(certificates.get(0)) + " in " + certificate);
    }

    /** Returns nothing if the key is of another kind than {@code shown}. */
    private static Optional<PrivateKey> keyLike(PKCS8EncodedKeySpec encoded, PublicKey shown)
            throws GeneralSecurityException {
        try {
            return Optional.of(KeyFactory.getInstance(shown.getAlgorithm()).generatePrivate(encoded));
        } catch (InvalidKeySpecException e) {
            return Optional.empty();
        }
    }

    /** The JDK would find out only in a handshake, and it would be the peer that reports it. */
    private static boolean arePair(PrivateKey secret, PublicKey shown) throws GeneralSecurityException {
        if (secret instanceof RSAKey one && shown instanceof RSAKey other) {
            return one.getModulus().equals(other.getModulus());
        }
        Signature signature =
                Signature.getInstance(shown.getAlgorithm().equals("EC") ? "SHA256withECDSA" : shown.getAlgorithm());
        try {
            signature.initSign(secret);
            signature.update((byte) 0);
            byte[] signed = signature.sign();
            signature.initVerify(shown);
            signature.update((byte) 0);
            return signature.verify(signed);
        } catch (InvalidKeyException | SignatureException e) {
            return false;
        }
    }

    /** Follows the issuers, since files that were put together by hand come in any order. */
    private static X509Certificate[] chainOf(X509Certificate own, List<X509Certificate> certificates) {
        List<X509Certificate> chain = new ArrayList<>();
        for (Optional<X509Certificate> next = Optional.of(own); next.isPresent(); ) {
            X509Certificate last = next.get();
            chain.add(last);
            next = certificates.stream()
                    .filter(other -> other.getSubjectX500Principal().equals(last.getIssuerX500Principal()))
                    .filter(other -> !chain.contains(other))
                    .findFirst();
        }
        return chain.toArray(X509Certificate[]::new);
    }
}
