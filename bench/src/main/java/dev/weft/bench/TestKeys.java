package dev.weft.bench;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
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

    /** Returns Netty's equal of Weft's TLS: version 1.3, both ends authenticated, and the suite that Weft prefers. */
    static SslContext context(String file, boolean client, SslProvider engine)
            throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(new File(file), PASSWORD.toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SslContextBuilder builder = client
                ? SslContextBuilder.forClient().keyManager(keys).endpointIdentificationAlgorithm(null)
                : SslContextBuilder.forServer(keys).clientAuth(ClientAuth.REQUIRE);
        return builder.trustManager(trust)
                .sslProvider(engine)
                .protocols("TLSv1.3")
                .ciphers(List.of("TLS_AES_128_GCM_SHA256"))
                .build();
    }
}
