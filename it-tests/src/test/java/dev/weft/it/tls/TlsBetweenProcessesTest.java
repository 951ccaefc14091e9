package dev.weft.it.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Witness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Names, expiry and renewal as operators meet them, on a host of the test's own. */
class TlsBetweenProcessesTest {
    private static final String URI = "tcp://localhost:7000";
    private static final String LOADED = "Loaded the changed TLS files";

    @RegisterExtension
    final Network network = new Network();

    @TempDir
    Path folder;

    private Namespace host;
    private Issued authority;

    @BeforeEach
    void makeAHostAndAnAuthority() {
        host = network.host();
        authority = Issued.root(folder, "root");
    }

    private Child start(Issued keys, String... settings) {
        return network.start(
                Command.java(Witness.class).set(keys.settings()).set(settings).on(host));
    }

    private Child listen(Issued keys) {
        Child server = start(keys, "transports=tcp");
        server.tell("listen " + URI);
        server.awaitListening();
        return server;
    }

    private Child stream(Issued keys, String... settings) {
        Child client = start(keys, settings);
        client.tell("connect " + URI);
        client.tell("stream");
        client.await("^streaming");
        return client;
    }

    private void resetLinks() {
        String ports = host.sh(
                "ss -Htn state established dport = :7000 | awk '{ sub(/.*:/, \"\", $3); printf \"%s, \", $3 }'");
        host.nft("""
                flush ruleset
                table inet reset_links {
                  chain arriving {
                    type filter hook input priority filter
                    tcp sport { PORTS 1 } reject with tcp reset
                  }
                }""".replace("PORTS", ports));
    }

    private static void finish(Child client, Child server) {
        client.tell("finish");
        assertEquals("closed", client.await("^dialled (closed|failed.*)").group(1));
        assertEquals("closed", server.await("^accepted (closed|failed.*)").group(1));
    }

    @Test
    void anotherNamesCertificateFromTheSameAuthorityIsRefusedByConnectAndReach() {
        Child server = listen(authority.issue("/CN=billing", "DNS:billing.example.com"));
        Issued keys = authority.issue("/CN=client", "DNS:client");
        String cause = "the peer's TLS certificate is for [CN=billing, DNS:billing.example.com], not for localhost";

        Child client = start(keys);
        client.tell("connect " + URI);
        client.await("^failed: NO_PATH .*" + Pattern.quote(cause) + ".*add this one to its alternative names");
        Command.weft("reach", URI)
                .set(keys.settings())
                .on(host)
                .run()
                .expectStatus(1)
                .expectText(cause);
        assertEquals(0, server.count("^accepted"));
    }

    @Test
    void anExpiredCertificateIsRefusedThoughItIsTrustedDirectly() {
        Issued current = Issued.selfSigned(folder, "/CN=current", 2, "subjectAltName=DNS:localhost");
        Issued expired = Issued.selfSigned(folder, "/CN=old", Issued.EXPIRED, "subjectAltName=DNS:localhost");
        String cause = Pattern.quote("the peer's TLS certificate has expired: [CN=old, DNS:localhost] was valid until");
        Child old = listen(expired.trusting(current));
        old.await("Peers will refuse this node, since its TLS certificate has expired");
        Child other = start(current.trusting(expired));

        other.tell("connect " + URI);
        other.await("^failed: NO_PATH .*" + cause + ".*renew it");

        other.tell("listen tcp://localhost:7001");
        other.awaitListening();
        old.tell("connect tcp://localhost:7001");
        old.await("^failed: NO_PATH .*the peer does not trust this node's TLS certificate");
        other.await("WARN.*" + cause);
        assertEquals(0, old.count("^accepted") + other.count("^accepted"));
    }

    @Test
    void aSessionOutlivesABadFileAndTheRenewalOfBothEndsUnderANewAuthority() throws IOException {
        String rsa = "genrsa -traditional -out tls.key 2048";
        String names = "subjectAltName=critical,DNS:localhost,URI:spiffe://shop/orders";
        Issued intermediate = authority.issue(Issued.EC, "/CN=intermediate", 2, Issued.AUTHORITY);
        Issued serverKeys = intermediate.issue(rsa, "/", 2, names).mounted();
        Issued clientKeys = authority.issue("/CN=client", "DNS:client").mounted();
        Child server = listen(serverKeys);
        Child client = stream(clientKeys);
        client.tell("peers");
        client.await(Pattern.quote("peer: DNS:localhost [DNS:localhost, URI:spiffe://shop/orders] chain of 2"));

        serverKeys.swapTo(authority.issue(Issued.EC, "/", 2, names).sh("openssl " + Issued.EC));
        server.await("WARN.*Keeping the previous TLS keys.*tls.key = .*does not belong to the certificate");
        resetLinks();
        client.await("^dialled moved");

        // Neither end accepts the other's old certificate after this, so resuming proves that both new ones are in use.
        Issued next = Issued.root(folder, "next");
        serverKeys.swapTo(next.issue("/", "URI:spiffe://shop/orders,DNS:added,DNS:localhost"));
        clientKeys.swapTo(next.issue("/CN=client", "DNS:client"));
        server.await(LOADED);
        client.await(LOADED);
        resetLinks();
        client.await("^dialled moved", 2);
        finish(client, server);
        assertEquals(1, server.count("Keeping the previous"));
    }

    @Test
    void aDiallerWithAnotherIdentityCannotResumeASession() throws IOException {
        Issued clientKeys = authority.issue("/O=shop", "URI:spiffe://shop/web").mounted();
        Child server = listen(authority.issue("/O=shop", "DNS:localhost"));
        Child client = stream(clientKeys);

        clientKeys.swapTo(authority.issue("/O=shop", "URI:spiffe://shop/batch"));
        client.await(LOADED);
        resetLinks();

        client.await("^dialled failed: REFUSED .*"
                + Pattern.quote("the connection belongs to [O=shop, URI:spiffe://shop/web],"
                        + " but the TLS certificate is now for [O=shop, URI:spiffe://shop/batch]"));
        assertEquals(0, server.count("^accepted moved"));
    }

    @Test
    void aListenerWithAnotherIdentityGetsNoSessionThoughItHasTheDialledName() throws IOException {
        Issued serverKeys = authority.issue("/CN=orders", "DNS:localhost").mounted();
        Child server = listen(serverKeys);
        Child client = stream(authority.issue("/CN=client", "DNS:client"), "peer-timeout=4s");

        serverKeys.swapTo(authority.issue("/CN=billing", "DNS:localhost"));
        server.await(LOADED);
        resetLinks();

        client.await("^dialled failed: .*"
                + Pattern.quote("the connection belongs to [CN=orders, DNS:localhost],"
                        + " but the TLS certificate is now for [CN=billing, DNS:localhost]"));
        assertEquals(0, client.count("^dialled moved") + server.count("^accepted moved"));
    }

    @Test
    void theManualsRecipeMakesCertificatesThatPassOnEveryTransport() throws IOException {
        Matcher recipe = Pattern.compile("```sh\\R(openssl .*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of(System.getProperty("project.root"), "docs", "security.md")));
        assertTrue(recipe.find(), "the manual has no recipe");
        new Issued(folder).sh(recipe.group(1));
        String[] settings = {"tls.certificate=alpha.crt", "tls.key=alpha.key", "tls.trust-store=ca.crt"};
        Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 alpha.example.com\n");

        network.start(Command.weft("serve", "tcp://127.0.0.1:7000")
                        .set(settings)
                        .inFolder(folder)
                        .on(host))
                .awaitListening();
        String report = Command.weft("reach", "tcp://alpha.example.com:7000")
                .jvmOptions("-Djdk.net.hosts.file=" + hosts)
                .set(settings)
                .inFolder(folder)
                .on(host)
                .run()
                .expectStatus(0)
                .out();
        for (String transport : new String[] {"shm", "tcp"}) {
            assertTrue(report.lines().anyMatch(line -> line.contains(transport) && line.contains("confirmed")), report);
        }
    }
}
