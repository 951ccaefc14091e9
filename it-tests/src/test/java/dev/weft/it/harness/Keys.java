package dev.weft.it.harness;

import java.nio.file.Path;
import java.util.Map;

/** Makes TLS keys with the JDK's own tool. */
public final class Keys {
    private static final String PASSWORD = "correct-horse-battery";

    private Keys() {}

    /**
     * Writes a key for {@code CN=alpha} into {@code folder}, and returns the settings of nodes that use and trust it. They
     * can be dialled on loopback, at a second host's 10.9.0.2, or as {@code secure}.
     */
    public static Map<String, String> settings(Path folder) {
        String store = folder.resolve("alpha.p12").toString();
        Command.of(Path.of(System.getProperty("java.home"), "bin", "keytool").toString())
                .with("-genkeypair", "-keyalg", "EC", "-dname", "CN=alpha", "-keystore", store, "-storepass", PASSWORD)
                .with("-ext", "san=dns:localhost,dns:secure,ip:127.0.0.1,ip:10.9.0.2")
                .run()
                .expectStatus(0);
        return Map.of(
                "tls.key-store", store,
                "tls.key-store-password", PASSWORD,
                "tls.trust-store", store,
                "tls.trust-store-password", PASSWORD);
    }
}
