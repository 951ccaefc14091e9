package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.NodeBuilder;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * Keys that the JDK's keytool makes once for each test run. An authority signs those of alpha, beta and expired; that
 * of stranger signs itself.
 */
final class Identities {
    static final String PASSWORD = "correct-horse-battery";
    private static final Path FOLDER = create();

    private Identities() {}

    static String file(String name) {
        return FOLDER.resolve(name + ".p12").toString();
    }

    static NodeBuilder use(NodeBuilder builder, String name) {
        return builder.set("tls.key-store", file(name))
                .set("tls.key-store-password", PASSWORD)
                .set("tls.trust-store", file("trust"))
                .set("tls.trust-store-password", PASSWORD);
    }

    static SSLContext context(String name) throws IOException, GeneralSecurityException {
        return context(name, engine -> {});
    }

    /** Returns a context that tells {@code onServerCheck} each time that it checks a server's certificate. */
    static SSLContext context(String name, Consumer<SSLEngine> onServerCheck)
            throws IOException, GeneralSecurityException {
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(load(Path.of(file(name))), PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(load(Path.of(file("trust"))));
        SSLContext context = SSLContext.getInstance("TLS");
        X509ExtendedTrustManager real = (X509ExtendedTrustManager) trust.getTrustManagers()[0];
        context.init(keys.getKeyManagers(), new TrustManager[] {new Observed(real, onServerCheck)}, null);
        return context;
    }

    private static final class Observed extends X509ExtendedTrustManager {
        private final X509ExtendedTrustManager real;
        private final Consumer<SSLEngine> onServerCheck;

        Observed(X509ExtendedTrustManager real, Consumer<SSLEngine> onServerCheck) {
            this.real = real;
            this.onServerCheck = onServerCheck;
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            onServerCheck.accept(engine);
            real.checkServerTrusted(chain, type, engine);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            real.checkServerTrusted(chain, type, socket);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            real.checkServerTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            real.checkClientTrusted(chain, type, engine);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            real.checkClientTrusted(chain, type, socket);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            real.checkClientTrusted(chain, type);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return real.getAcceptedIssuers();
        }
    }

    private static Path create() {
        try {
            Path folder = Files.createTempDirectory(Path.of("target"), "keys");
            Path all = folder.resolve("all.p12");
            generate(all, "authority", "-ext", "bc:c");
            generate(all, "alpha", "-signer", "authority");
            generate(all, "beta", "-signer", "authority");
            generate(all, "expired", "-ext", "san=dns:alpha", "-signer", "authority", "-startdate", "-1y");
            generate(all, "stranger");
            KeyStore source = load(all);
            KeyStore.PasswordProtection protection = new KeyStore.PasswordProtection(PASSWORD.toCharArray());
            for (String name : List.of("alpha", "beta", "expired", "stranger")) {
                KeyStore store = empty();
                store.setEntry(name, source.getEntry(name, protection), protection);
                save(store, folder.resolve(name + ".p12"));
            }
            KeyStore trust = empty();
            save(trust, folder.resolve("empty.p12"));
            trust.setCertificateEntry("authority", source.getCertificate("authority"));
            save(trust, folder.resolve("trust.p12"));
            return folder;
        } catch (IOException | GeneralSecurityException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void generate(Path store, String name, String... options) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC", "-validity", "30"));
        command.addAll(
                List.of("-alias", name, "-dname", "CN=" + name, "-keystore", store.toString(), "-storepass", PASSWORD));
        command.addAll(List.of(options));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(keytool.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertEquals(0, keytool.waitFor(), output);
    }

    private static KeyStore load(Path file) throws IOException, GeneralSecurityException {
        return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    }

    private static KeyStore empty() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    private static void save(KeyStore store, Path file) throws IOException, GeneralSecurityException {
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, PASSWORD.toCharArray());
        }
    }
}
