package dev.weft.core.tls;

import dev.weft.Setting;
import dev.weft.Settings;
import dev.weft.SettingsException;
import dev.weft.core.settings.CoreSettings;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.UnrecoverableKeyException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Reads the PKCS#12 files that the {@code tls.*} settings name. */
final class KeyStores {
    private KeyStores() {}

    static Optional<SSLContext> contextFrom(Settings settings, String protocol) {
        Optional<Setting<String>> given = Stream.of(
                        CoreSettings.TLS_KEY_STORE,
                        CoreSettings.TLS_TRUST_STORE,
                        CoreSettings.TLS_KEY_STORE_PASSWORD,
                        CoreSettings.TLS_TRUST_STORE_PASSWORD)
                .filter(setting -> settings.find(setting).isPresent())
                .findFirst();
        if (given.isEmpty()) {
            return Optional.empty();
        }
        // Half a configuration must mean neither plain text nor trust in every public authority.
        for (Setting<String> needed : List.of(CoreSettings.TLS_KEY_STORE, CoreSettings.TLS_TRUST_STORE)) {
            if (settings.find(needed).isEmpty()) {
                throw new SettingsException(given.get() + " is set, but " + needed + " is not; TLS needs both "
                        + CoreSettings.TLS_KEY_STORE + " and " + CoreSettings.TLS_TRUST_STORE);
            }
        }
        try {
            SSLContext context = SSLContext.getInstance(protocol);
            context.init(
                    new Store(settings, CoreSettings.TLS_KEY_STORE, CoreSettings.TLS_KEY_STORE_PASSWORD).keys(),
                    new Store(settings, CoreSettings.TLS_TRUST_STORE, CoreSettings.TLS_TRUST_STORE_PASSWORD).trust(),
                    null);
            return Optional.of(context);
        } catch (GeneralSecurityException e) {
            throw new SettingsException("the tls.* files cannot be used: " + e.getMessage());
        }
    }

    private record Store(Settings settings, Setting<String> file, Setting<String> secret) {
        KeyManager[] keys() throws GeneralSecurityException {
            KeyStore store = load();
            boolean hasKey = false;
            for (String alias : Collections.list(store.aliases())) {
                hasKey |= store.getCertificateChain(alias) != null;
            }
            if (!hasKey) {
                throw problem("it holds no private key with a certificate");
            }
            KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            try {
                factory.init(store, password());
            } catch (UnrecoverableKeyException e) {
                throw problem(secret + " does not open its private key");
            }
            return factory.getKeyManagers();
        }

        TrustManager[] trust() throws GeneralSecurityException {
            KeyStore store = load();
            if (store.size() == 0) {
                throw problem("it holds no trusted certificate; add one with keytool -importcert");
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            return factory.getTrustManagers();
        }

        private KeyStore load() throws GeneralSecurityException {
            KeyStore store = KeyStore.getInstance("PKCS12");
            try (InputStream in = Files.newInputStream(Path.of(settings.get(file)))) {
                store.load(in, password());
                return store;
            } catch (NoSuchFileException | InvalidPathException e) {
                throw problem("there is no such file");
            } catch (AccessDeniedException e) {
                throw problem("this user may not read it");
            } catch (IOException e) {
                if (e.getCause() instanceof UnrecoverableKeyException) {
                    throw problem(secret + (settings.find(secret).isPresent() ? " is wrong" : " is needed to open it"));
                }
                throw problem("it is not a PKCS#12 file; convert PEM files with openssl pkcs12 -export");
            }
        }

        private char[] password() {
            return settings.find(secret).orElse("").toCharArray();
        }

        private SettingsException problem(String cause) {
            return new SettingsException(file + " = " + PeerText.escape(settings.get(file)) + ": " + cause);
        }
    }
}
