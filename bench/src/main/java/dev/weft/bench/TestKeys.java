package dev.weft.bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A throw-away PKCS#12 file whose one certificate both ends present and trust. */
final class TestKeys {
    private static final String PASSWORD = "benchmark";

    private TestKeys() {}

    static String file(Lab lab) {
        return lab.folder().resolve("keys.p12").toString();
    }

    static void create(Lab lab) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=bench", "-validity", "1"));
        command.addAll(List.of("-ext", "san=ip:127.0.0.1"));
        command.addAll(List.of("-storetype", "PKCS12", "-keystore", file(lab), "-storepass", PASSWORD));
        lab.start("keytool", command).output();
    }

    static Map<String, String> weftSettings(Lab lab) {
        return Map.of(
                "tls.key-store",
                file(lab),
                "tls.key-store-password",
                PASSWORD,
                "tls.trust-store",
                file(lab),
                "tls.trust-store-password",
                PASSWORD);
    }

    static SSLContext context(String file) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(new File(file), PASSWORD.toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }
}
