package dev.weft.it.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Peer;
import dev.weft.SettingsException;
import dev.weft.Weft;
import dev.weft.it.harness.Wait;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The forms of key and certificate that openssl and cert-manager write, and who is let in with them. */
class CertificatesTest {
    private static final String LOOPBACK = "subjectAltName=IP:127.0.0.1";

    @TempDir
    static Path folder;

    private static Issued authority;
    private static Issued intermediate;
    private static Issued plain;
    private static Issued orders;

    private final List<Node> nodes = new ArrayList<>();

    @BeforeAll
    static void makeAuthorities() {
        authority = Issued.root(folder, "root");
        intermediate = authority.issue(Issued.EC, "/CN=intermediate", 2, Issued.AUTHORITY);
        plain = authority.issue("/CN=plain", "IP:127.0.0.1");
        orders = authority.issue(
                "/O=shop/CN=orders",
                "DNS:Orders.shop.svc,IP:10.0.0.1,IP:fd00::1,URI:spiffe://shop/orders,email:o@shop");
    }

    @AfterEach
    void closeNodes() {
        nodes.forEach(Node::close);
    }

    private Node open(String[] files, String... more) {
        NodeBuilder builder = Weft.builder().set("transports", "tcp");
        Stream.concat(Stream.of(files), Stream.of(more))
                .map(setting -> setting.split("=", 2))
                .forEach(setting -> builder.set(setting[0], setting[1]));
        nodes.add(builder.open());
        return nodes.get(nodes.size() - 1);
    }

    private Listener listen(Issued keys, String... more) {
        return open(keys.settings(), more).listen("tcp://127.0.0.1:0", Connection::send);
    }

    private Peer connect(Object peer, Issued keys, String... more) {
        return open(keys.settings(), more)
                .connect(peer.toString(), Connection::send)
                .join()
                .peer();
    }

    private void assertRefused(String cause, Object peer, Issued keys, String... more) {
        assertContains(
                assertThrows(CompletionException.class, () -> connect(peer, keys, more))
                        .getMessage(),
                cause);
    }

    private static void assertContains(String text, String part) {
        assertTrue(text.contains(part), () -> "\"" + part + "\" is missing from: " + text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            genrsa -traditional -out tls.key 2048                                         | RSA PRIVATE KEY
            genrsa -out tls.key 2048                                                      | BEGIN PRIVATE KEY
            genpkey -algorithm RSA-PSS -out tls.key                                       | BEGIN PRIVATE KEY
            ecparam -name prime256v1 -genkey -out tls.key                                 | EC PARAMETERS
            ecparam -name secp384r1 -genkey -noout -out tls.key                           | EC PRIVATE KEY
            ecparam -name secp521r1 -genkey -noout -out tls.key                           | EC PRIVATE KEY
            genpkey -algorithm EC -pkeyopt group:P-256 -out tls.key                       | BEGIN PRIVATE KEY
            genpkey -algorithm ED25519 -text -out tls.key                                 | BEGIN PRIVATE KEY
            genpkey -algorithm EC -pkeyopt group:P-256 -aes256 -pass pass:sesame -out tls.key | ENCRYPTED PRIVATE KEY
            genrsa -traditional -aes128 -passout pass:sesame -out tls.key 2048            | ENCRYPTED
            """)
    void everyFormOfKeyWorksOnBothEnds(String makeKey, String marker) {
        Issued keys = intermediate.issue(makeKey, "/CN=node", 2, LOOPBACK).sh("grep -q '" + marker + "' tls.key");
        String[] password = marker.startsWith("ENCRYPTED") ? new String[] {"tls.key-password=sesame"} : new String[0];

        Peer peer = connect(listen(keys, password).uri(), keys, password);

        assertEquals(
                List.of("CN=node", "CN=intermediate"),
                peer.certificates().stream()
                        .map(certificate ->
                                certificate.getSubjectX500Principal().getName())
                        .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            cat tls.key tls.crt > store
            cat ca.crt tls.crt tls.key > store
            (openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 && cat tls.crt tls.key) | sed 's/^/  /' > store
            (printf '\\357\\273\\277' && cat tls.crt tls.key) | awk '{ printf "%s \\r\\n", $0 }' > store
            openssl pkcs12 -export -inkey tls.key -in tls.crt -passout pass:sesame -out store
            openssl pkcs12 -export -inkey tls.key -in tls.crt -passout pass: | openssl pkcs12 -passin pass: -noenc -out store
            """)
    void oneFileCanHoldTheKeyAndTheChain(String makeStore) {
        Issued keys = intermediate.issue("/CN=node", "IP:127.0.0.1").sh(makeStore);
        Node node = open(new String[] {
            "tls.key-store=" + keys.file("store"),
            "tls.key-store-password=sesame",
            "tls.trust-store=" + keys.file("ca.crt")
        });
        Listener listener = node.listen("tcp://127.0.0.1:0", Connection::send);
        assertEquals(Optional.of("CN=node"), connect(listener.uri(), plain).identity());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            : > tls.key                                                         | tls.key: it is empty
            cp tls.crt tls.key && echo >> tls.key                               | tls.key: it holds no PEM private key
            cp tls.key tls.crt && echo >> tls.crt                               | tls.crt: it holds no PEM certificate
            openssl genrsa -traditional -out tls.key 2048                       | tls.key: its private key is damaged, or does not belong
            openssl ecparam -name secp384r1 -genkey -out tls.key                | tls.key: its private key is damaged, or does not belong
            head -n -2 tls.crt > x && mv x tls.crt                              | tls.crt: it is damaged or half written
            head -n -2 tls.key > x && mv x tls.key                              | tls.key: its private key is damaged, half written
            sed 2d tls.key > x && mv x tls.key                                  | tls.key: its private key is damaged
            sed '2s/./?/' ca.crt > x && mv x ca.crt                             | ca.crt: it is damaged
            sed 3d ca.crt > x && mv x ca.crt                                    | ca.crt: its certificate 1 cannot be read
            openssl pkcs8 -topk8 -in tls.key -passout pass:a -out x && mv x tls.key | tls.key: tls.key-password is needed
            openssl ec -aes256 -in tls.key -passout pass:abcd -out x && mv x tls.key | tls.key: tls.key-password is needed
            openssl pkcs12 -export -nokeys -in ca.crt -passout pass: -out x && mv x ca.crt | name the authority's PEM file instead
            """)
    void aBadFileIsNamedWithItsCause(String damage, String expected) {
        Issued keys = intermediate.issue("/CN=node", "IP:127.0.0.1").sh(damage);
        assertContains(
                assertThrows(SettingsException.class, () -> open(keys.settings()))
                        .getMessage(),
                expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tls.verify-host=false          | list the peers in tls.peer-names
            tls.peer-names=                | would refuse every peer
            tls.peer-names=a.*.example.com | 'a.*.example.com' is not a name
            tls.peer-names=orders:7000     | 'orders:7000' is not a name
            tls.key-store=keys.p12         | not both
            tls.key=-----BEGIN sesame      | give it the path of a file
            """)
    void settingsThatCannotMeanWhatTheySayAreRefused(String setting, String expected) {
        String message = assertThrows(SettingsException.class, () -> open(plain.settings(), setting))
                .getMessage();
        assertContains(message, expected);
        assertFalse(message.contains("sesame"), message);
    }

    @Test
    void theHostIsCheckedUnlessPeerNamesReplaceIt() {
        Listener listener = listen(orders);
        String allowed = "tls.peer-names=orders.shop.svc";
        assertRefused("not for 127.0.0.1", listener.uri(), plain);
        assertRefused("not for 127.0.0.1", listener.uri(), plain, allowed);

        Peer peer = connect(listener.uri(), plain, allowed, "tls.verify-host=false");

        assertEquals(Optional.of("CN=orders,O=shop"), peer.identity());
        assertEquals(
                List.of(
                        "DNS:Orders.shop.svc",
                        "IP:10.0.0.1",
                        "IP:fd00:0:0:0:0:0:0:1",
                        "URI:spiffe://shop/orders",
                        "email:o@shop"),
                peer.alternativeNames());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            other,ORDERS.shop.svc    | true
            *.shop.svc               | true
            IP:10.0.0.1              | true
            fd00::1                  | true
            spiffe://shop/orders     | true
            o@shop                   | true
            CN=orders                | false
            *.svc                    | false
            shop.svc                 | false
            10.0.0.10                | false
            spiffe://shop/order      | false
            """)
    void peerNamesHoldForNodeAddressesAndForDiallers(String names, boolean allowed) {
        String setting = "tls.peer-names=" + names;
        Object address = listen(orders).address();
        Object picky = listen(plain, setting).uri();
        if (allowed) {
            assertEquals(
                    Optional.of("CN=orders,O=shop"),
                    connect(address, plain, setting).identity());
            assertEquals(Optional.of("CN=plain"), connect(picky, orders).identity());
        } else {
            assertRefused("tls.peer-names lists none of these", address, plain, setting);
            assertRefused("the peer does not trust this node's TLS certificate", picky, orders);
        }
    }

    @Test
    void anExpiredAuthorityVouchesForNobodyAndHarmsNoOther() {
        Issued old = Issued.selfSigned(folder, "/CN=old", Issued.EXPIRED, Issued.AUTHORITY);
        Issued both = authority.issue("/CN=client", "DNS:client").sh("cat '" + old.file("ca.crt") + "' >> ca.crt");
        assertRefused(
                "vouches for the peer has expired: [CN=old]",
                listen(old.issue("/CN=node", "IP:127.0.0.1").trusting(authority))
                        .uri(),
                both);
        assertEquals(Optional.of("CN=plain"), connect(listen(plain).uri(), both).identity());
    }

    @Test
    void aDirectlyTrustedCertificateNeedsNoAuthorityButCannotGiveItselfNames() {
        Issued server = authority.issue("/CN=server", "IP:127.0.0.1");
        Issued client = authority.issue("/CN=client", "DNS:client").trusting(server);
        Object uri = listen(server.trusting(client)).uri();
        assertEquals(Optional.of("CN=server"), connect(uri, client).identity());

        client.sh(
                "echo subjectAltName=DNS:admin > extensions",
                "openssl x509 -req -in request -key tls.key -extfile extensions -out tls.crt");
        assertRefused("the peer does not trust this node's TLS certificate", uri, client);
    }

    @Test
    void aCertificateOnlyForClientsIsRefusedWithTheRemedy() {
        Issued client = authority.issue(Issued.EC, "/CN=client", 2, LOOPBACK + "\nextendedKeyUsage=clientAuth");
        assertRefused("issue it for server auth and client auth", listen(client).uri(), plain);
    }

    @Test
    void filesThatAreOverwrittenInPlaceAreNoticedByADiallerThatHasConnectedBefore() {
        Issued keys = authority.issue("/CN=first", "IP:127.0.0.1");
        String uri = listen(keys).uri().toString();
        Node dialler = open(plain.settings());
        dialler.connect(uri, Connection::send).join();

        Issued second = authority.issue("/CN=second", "IP:127.0.0.1");
        keys.sh("cp -p '" + second.file("tls.key") + "' '" + second.file("tls.crt") + "' .");

        Wait.until(
                () -> dialler.connect(uri, Connection::send)
                        .join()
                        .peer()
                        .identity()
                        .equals(Optional.of("CN=second")),
                () -> "the first certificate is still shown");
    }

    @Test
    void closingANodeEndsTheThreadThatWatchesItsFiles() {
        List<Thread> before = watchers();
        Node node = open(plain.settings());
        Thread watcher = watchers().stream()
                .filter(thread -> !before.contains(thread))
                .findFirst()
                .orElseThrow();
        node.close();
        Wait.until(() -> !watcher.isAlive(), () -> watcher + " still runs");
    }

    private static List<Thread> watchers() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("weft-\\d+-keys"))
                .toList();
    }
}
