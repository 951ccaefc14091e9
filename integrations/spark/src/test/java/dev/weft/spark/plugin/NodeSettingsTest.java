package dev.weft.spark.plugin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.PathReport;
import dev.weft.SettingsException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.security.KeyPair;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeSettingsTest {
    private static final MessageHandler DEAF = (from, message) -> {};

    private static NodeSettings settings(Map<String, String> spark) throws Exception {
        return new NodeSettings(spark, "127.0.0.1", "127.0.0.1", Duration.ofMinutes(2));
    }

    private static SSLContext signedBy(Certificates driver) throws Exception {
        KeyPair keys = Certificates.newKeys();
        return Certificates.context(
                keys.getPrivate(), driver.issue(keys.getPublic().getEncoded()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spark.authenticate",
                "spark.network.crypto.enabled",
                "spark.authenticate.enableSaslEncryption",
                "spark.ssl.rpc.enabled"
            })
    void eachOfSparksProtectionsTurnsOnTls(String key) throws Exception {
        assertFalse(settings(Map.of(key, "false")).needsCertificates());
        assertTrue(settings(Map.of(key, " TRUE ")).needsCertificates());
        assertTrue(
                settings(Map.of(key, "true", "spark.weft.tls.trust-store", "")).needsCertificates());
    }

    @Test
    void onlyExecutorsOfTheSameApplicationConnect() throws Exception {
        NodeSettings settings = settings(Map.of("spark.weft.transports", "tcp", "spark.executor.cores", "1"));
        Certificates driver = new Certificates();
        try (Node server = settings.open(signedBy(driver));
                Node peer = settings.open(signedBy(driver));
                Node otherApplication = settings.open(signedBy(new Certificates()));
                Node plain = settings.open(null)) {
            String address = settings.address(settings.listen(server, DEAF, 0));
            assertEquals(
                    Certificates.EXECUTOR,
                    peer.connect(address, DEAF).join().peer().identity().orElseThrow());
            for (Node stranger : new Node[] {otherApplication, plain}) {
                var refusal = assertThrows(CompletionException.class, stranger.connect(address, DEAF)::join);
                assertTrue(refusal.getMessage().contains("TLS"), refusal::getMessage);
            }
        }
    }

    @Test
    void itListensOnSparksAddressAndTheNextFreePort() throws Exception {
        NodeSettings any = settings(Map.of("spark.weft.transports", "tcp", "spark.weft.interfaces", "!docker*"));
        try (Node node = any.open(null)) {
            int taken = any.listen(node, DEAF, 0).uri().getPort();
            Listener next =
                    settings(Map.of("spark.weft.port", String.valueOf(taken))).listen(node, DEAF, 16);
            assertEquals("127.0.0.1", next.uri().getHost());
            assertNotEquals(taken, next.uri().getPort());
            assertTrue(next.uri().getPort() <= taken + 16);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "0.0.0.0"})
    void sparksNetworkIsAddedToTheNamedOnes(String bindAddress) throws Exception {
        Map<String, String> spark = Map.of("spark.weft.transports", "tcp", "spark.weft.interfaces", "[absent0?]");
        try (Node node = new NodeSettings(spark, bindAddress, "127.0.0.1", Duration.ofMinutes(2)).open(null)) {
            String address = node.listen("tcp://127.0.0.1:0", DEAF).peer();
            assertEquals("lo", node.connect(address, DEAF).join().path().localDevice());
        }
    }

    @Test
    void itListensOnNamedNetworksAndNotOnTheWildcard() throws Exception {
        Map<String, String> spark = Map.of("spark.weft.transports", "tcp", "spark.weft.interfaces", "127.0.0.1/32");
        NodeSettings settings = new NodeSettings(spark, "127.0.0.2", "127.0.0.2", Duration.ofMinutes(2));
        try (Node node = settings.open(null)) {
            Listener listener = settings.listen(node, DEAF, 0);
            assertEquals(
                    List.of("127.0.0.1", "127.0.0.2"),
                    node.reach(settings.address(listener)).join().stream()
                            .filter(path -> path.verdict() == PathReport.Verdict.CONFIRMED)
                            .map(path -> path.remote().replaceAll(".*(127[.\\d]+).*", "$1"))
                            .distinct()
                            .sorted()
                            .toList());
            assertThrows(
                    ConnectException.class,
                    () -> new Socket(
                                    InetAddress.getByAddress(new byte[] {127, 0, 0, 3}),
                                    listener.uri().getPort())
                            .close());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"key-store", "certificate", "peer-names"})
    void ownTlsSettingsNeedATrustStore(String key) {
        var error = assertThrows(
                SettingsException.class,
                () -> settings(Map.of("spark.authenticate", "true", "spark.weft.tls." + key, "own")));
        assertTrue(error.getMessage().contains("spark.weft.tls.trust-store"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "65536", "http"})
    void aBadPortIsNamed(String port) {
        var error = assertThrows(SettingsException.class, () -> settings(Map.of("spark.weft.port", port)));
        assertTrue(error.getMessage().contains("spark.weft.port"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"manual", " Manual ", "\"manual\""})
    void aNodeThatNobodyWouldPollIsRefused(String progress) {
        var error = assertThrows(SettingsException.class, () -> settings(Map.of("spark.weft.progress", progress)));
        assertTrue(error.getMessage().contains("spark.weft.progress"));
    }
}
