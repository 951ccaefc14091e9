package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Peer;
import dev.weft.SettingsException;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.testkit.Faults.Cut;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    private static final String SECRET = "the treasure lies under the oak";

    private final MemoryTransport streams = MemoryTransport.streams("mem");
    private final MemoryTransport datagrams = MemoryTransport.datagrams("packets");
    private final Simulation simulation = new Simulation(streams, datagrams);
    private final Party.Host host = new Party.Host();
    private final Party dialler = new Party();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final PrintStream standardError = System.err;

    @BeforeEach
    void captureTheLog() {
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
    }

    @AfterEach
    void closeNodes() {
        simulation.close();
        System.setErr(standardError);
        assertFalse(log.toString(StandardCharsets.UTF_8).contains(Identities.PASSWORD));
    }

    private Node node(String identity) {
        return simulation.node(builder -> {
            if (!identity.equals("plain")) {
                Identities.use(builder, identity);
            }
        });
    }

    private CompletableFuture<Connection> connect(String listening, String dialling) {
        return node(dialling)
                .connect(node(listening).listen("mem://alpha", host).peer(), dialler);
    }

    private void exchangeSecrets() {
        dialler.send(SECRET.getBytes(StandardCharsets.US_ASCII), Party.Way.SEND);
        host.last().send(SECRET.repeat(2_000).getBytes(StandardCharsets.US_ASCII), Party.Way.BORROWED);
        simulation.runFor(Duration.ofSeconds(1));
    }

    private void closeAndCheck() {
        simulation.await(dialler.connection.close());
        simulation.await(host.last().connection.closed());
        dialler.assertDeliveredTo(host.last());
        host.last().assertDeliveredTo(dialler);
    }

    private static void assertContains(String text, String part) {
        assertTrue(text.contains(part), () -> "\"" + part + "\" is missing from: " + text);
    }

    @Test
    void eachEndLearnsWhoTheOtherIs() {
        streams.faults().largestPiece(3);
        Connection connection = simulation.await(connect("alpha", "beta"));
        assertEquals(Optional.of("CN=alpha"), connection.peer().identity());
        assertEquals(Optional.of("CN=beta"), host.last().connection.peer().identity());
        exchangeSecrets();
        closeAndCheck();
    }

    @Test
    void aSuppliedContextWorksLikeTheFiles() throws Exception {
        SSLContext context = Identities.context("beta");
        String peer = node("alpha").listen("mem://alpha", host).peer();
        simulation.await(simulation.node(builder -> builder.sslContext(context)).connect(peer, dialler));
        assertEquals(Optional.of("CN=beta"), host.last().connection.peer().identity());
    }

    @Test
    void theListenerCanRefuseAnIdentity() {
        Party.Host picky = new Party.Host() {
            @Override
            public boolean accepts(Peer peer) {
                return peer.identity().equals(Optional.of("CN=alpha"));
            }
        };
        String peer = node("alpha").listen("mem://alpha", picky).peer();
        WeftException refusal = simulation.awaitFailure(node("beta").connect(peer, dialler));
        assertEquals(ErrorCode.REFUSED, refusal.code());
        assertContains(refusal.getMessage(), "CN=beta");
        assertEquals(List.of(), picky.guests);
        simulation.await(node("alpha").connect(peer, new Party()));
    }

    @Test
    void theDiallerCanRefuseAnIdentity() {
        Party picky = new Party() {
            @Override
            public boolean accepts(Peer peer) {
                return !peer.identity().equals(Optional.of("CN=alpha"));
            }
        };
        String peer = node("alpha").listen("mem://alpha", host).peer();
        assertEquals(
                ErrorCode.REFUSED,
                simulation.awaitFailure(node("beta").connect(peer, picky)).code());
        assertEquals(List.of(), host.guests);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            alpha    | plain    | the peer requires TLS                              | this node requires TLS
            plain    | beta     | this node requires TLS                             | the peer requires TLS
            stranger | beta     | this node does not trust the peer's TLS certificate | the peer does not trust this node's TLS certificate
            alpha    | stranger | the peer does not trust this node's TLS certificate | this node does not trust the peer's TLS certificate
            beta     | alpha    | is for [CN=beta], not for alpha                    | the peer does not trust this node's TLS certificate
            expired  | beta     | the peer's TLS certificate has expired             | the peer does not trust this node's TLS certificate
            alpha    | expired  | the peer does not trust this node's TLS certificate | the peer's TLS certificate has expired
            """)
    void aMismatchIsExplainedOnBothEnds(String listening, String dialling, String toDialler, String inListenersLog) {
        assertContains(simulation.awaitFailure(connect(listening, dialling)).getMessage(), toDialler);
        simulation.awaitNoLinks();
        assertContains(log.toString(StandardCharsets.UTF_8), inListenersLog);
        assertEquals(List.of(), host.guests);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyTlsHidesMessagesAndItDoesSoAfterFailoverToo(boolean tls) {
        Map<MemoryTransport, StringBuilder> seen = Map.of(streams, new StringBuilder(), datagrams, new StringBuilder());
        seen.forEach((network, text) ->
                network.faults().tap(bytes -> text.append(new String(bytes, StandardCharsets.ISO_8859_1))));
        Connection connection = simulation.await(tls ? connect("alpha", "beta") : connect("plain", "plain"));
        exchangeSecrets();
        streams.faults().unplug();
        exchangeSecrets();
        assertEquals("packets", connection.path().transport());
        closeAndCheck();
        for (StringBuilder text : seen.values()) {
            assertTrue(text.length() > 2_000 * SECRET.length());
            assertEquals(!tls, text.indexOf(SECRET) >= 0, "whether a message is readable");
            assertEquals(
                    !tls, text.indexOf(MemoryTransport.DEVICE + "\0\5alpha") >= 0, "whether the handshake is readable");
        }
    }

    /** A new link's records are short, so that a crowd of new links holds little; later ones are long, for speed. */
    @ParameterizedTest
    @CsvSource({"0, 4", "300000, 16"})
    void aPartOfARecordTakesOnlyThatRecordsRoom(int sentBefore, int kibibytes) {
        Node listening = node("alpha");
        String peer = listening.listen("mem://alpha", host).peer();
        Connection connection = simulation.await(node("beta").connect(peer, dialler));
        dialler.send(new byte[sentBefore], Party.Way.SEND);
        simulation.runFor(Duration.ofSeconds(5));
        long idle = listening.bufferedBytes();

        streams.faults().cutAfter(2_000, Cut.SILENT);
        connection.send(new byte[30_000]);
        simulation.runFor(Duration.ofMillis(50));
        assertEquals(kibibytes, (listening.bufferedBytes() - idle) >> 10);
    }

    @Test
    void aDamagedRecordCostsTheLinkButNoMessage() {
        Connection connection = simulation.await(connect("alpha", "beta"));
        streams.faults().corruption(1);
        exchangeSecrets();
        streams.faults().corruption(0);
        closeAndCheck();
        assertTrue(connection.counters().failovers() > 0);
    }

    @Test
    void aConnectionNeverMovesToAnotherIdentityOrToPlainText() {
        Listener first = node("alpha").listen("mem://alpha", host);
        Connection connection = simulation.await(node("beta").connect(first.peer(), dialler));
        first.close();
        for (String impostor : List.of("plain", "beta")) {
            Party.Host other = new Party.Host();
            simulation.pass();
            try (Listener replacement = node(impostor).listen("mem://alpha", other)) {
                assertEquals(first.uri(), replacement.uri());
                streams.faults().cutAll(Cut.LOUD);
                exchangeSecrets();
                // Long enough for the dialler to try its best path again.
                simulation.runFor(Duration.ofSeconds(20));
                assertEquals(List.of(), other.guests);
                assertEquals("packets", connection.path().transport());
            }
        }
        closeAndCheck();
    }

    @Test
    void aSuppliedContextIsAskedForTheHostOnEveryLinkOfEveryTransport() throws Exception {
        List<String> checked = new ArrayList<>();
        SSLContext context = Identities.context(
                "beta",
                engine -> checked.add(
                        engine.getSSLParameters().getEndpointIdentificationAlgorithm() + " " + engine.getPeerHost()));
        String peer = node("alpha").listen("mem://alpha", host).peer();
        Connection connection = simulation.await(
                simulation.node(builder -> builder.sslContext(context)).connect(peer, dialler));
        int beforeFailover = checked.size();
        streams.faults().unplug();
        exchangeSecrets();
        assertEquals("packets", connection.path().transport());
        assertTrue(checked.size() > beforeFailover);
        assertEquals(Set.of("HTTPS alpha"), Set.copyOf(checked));
    }

    @ParameterizedTest
    @CsvSource({
        "beta, CN=beta, is not for the host that was dialled",
        "alpha, CN=gamma, tls.peer-names lists none of these"
    })
    void namesAreCheckedWithASuppliedContextToo(String listening, String allowed, String cause) throws Exception {
        SSLContext context = Identities.context("beta");
        Node node = simulation.node(builder -> builder.sslContext(context).set("tls.peer-names", allowed));
        String peer = node(listening).listen("mem://alpha", host).peer();
        assertContains(simulation.awaitFailure(node.connect(peer, dialler)).getMessage(), cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tls.key-store            | missing.p12 | missing.p12: there is no such file
            tls.key-store            | pom.xml     | pom.xml: it is neither PEM text in ASCII nor a whole PKCS#12 file
            tls.key-store            | @trust      | trust.p12: it holds no private key
            tls.trust-store          | @empty      | empty.p12: it holds no trusted certificate
            tls.key-store-password   | hunter2     | alpha.p12: tls.key-store-password is wrong
            tls.trust-store-password | hunter2     | trust.p12: tls.trust-store-password is wrong
            """)
    void aBadStoreIsNamedWithItsCause(String key, String value, String expected) {
        NodeBuilder builder = Identities.use(Weft.builder(), "alpha")
                .set(key, value.startsWith("@") ? Identities.file(value.substring(1)) : value);
        String message = assertThrows(SettingsException.class, builder::open).getMessage();
        assertContains(message, expected);
        assertFalse(message.contains("hunter2") || message.contains(Identities.PASSWORD), message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tls.key-store", "tls.trust-store", "tls.key-store-password"})
    void halfAConfigurationIsRefused(String key) {
        NodeBuilder builder = Weft.builder().set(key, Identities.file("alpha"));
        assertContains(assertThrows(SettingsException.class, builder::open).getMessage(), "TLS needs both");
    }

    @Test
    void listedSettingsHideThePasswords() {
        String listed = node("alpha").settings().entries().toString();
        assertContains(listed, "alpha.p12");
        assertFalse(listed.contains(Identities.PASSWORD));
    }
}
