package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.Witness;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Processes that use TCP alone, on loopback or on the hosts A (a0, 10.9.0.1) and B (b0, 10.9.0.2). */
abstract class TcpFixture {
    static final String LOOPBACK = "tcp://127.0.0.1:0";
    static final String EVERYWHERE = "tcp://0.0.0.0:7000";
    static final String B = "tcp://10.9.0.2:7000";

    @RegisterExtension
    final Network network = new Network();

    Namespace a;
    Namespace b;

    void makeHosts() {
        makeHosts("10.9.0.1/24", "10.9.0.2/24");
    }

    void makeHosts(String addressOfA, String addressOfB) {
        a = network.host();
        b = network.host();
        a.link("a0", addressOfA, b, "b0", addressOfB);
    }

    void addSecondLink() {
        a.link("a1", "10.9.1.1/24", b, "b1", "10.9.1.2/24");
    }

    void cut(int link) {
        a.cut("a" + link);
        b.cut("b" + link);
    }

    void restore(int link) {
        a.restore("a" + link);
        b.restore("b" + link);
    }

    static Command weft(String... arguments) {
        return Command.weft(arguments).set("transports=tcp");
    }

    static Command witness(String... settings) {
        return Command.java(Witness.class).set("transports=tcp").set(settings);
    }

    Child start(Command command, String... orders) {
        Child child = network.start(command);
        Stream.of(orders).forEach(child::tell);
        return child;
    }

    /** Starts {@code weft serve} on B, and returns its node address. */
    String serveOnB(String... settings) {
        return start(weft("serve", EVERYWHERE).set(settings).on(b)).awaitListening();
    }

    static Stream<JsonNode> rows(JsonNode document, String list) {
        return StreamSupport.stream(document.get(list).spliterator(), false);
    }

    /** Returns the first tcp row of a list whose {@code key} starts with {@code value}. */
    static JsonNode row(JsonNode document, String list, String key, String value) {
        return rows(document, list)
                .filter(row -> row.get("transport").asText().equals("tcp")
                        && row.get(key).asText().startsWith(value))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + key + " " + value + " in " + document));
    }

    static void assertContains(String text, String... parts) {
        Stream.of(parts).forEach(part -> assertTrue(text.contains(part), () -> "no '" + part + "' in: " + text));
    }
}
