package dev.weft.it.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.OnePort;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server with several workers needs only the port of its URI. */
class OnePortTest extends TcpFixture {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void fourWorkersShareOnePortAndTheirSessionsRedialIt(boolean tls, @TempDir Path folder) {
        String[] keys = (tls ? Keys.settings(folder) : Map.<String, String>of())
                .entrySet().stream().map(Object::toString).toArray(String[]::new);
        makeHosts();
        OnePort firewall = new OnePort(b);
        Child server = start(witness("workers=4").set(keys).on(b), "listen " + EVERYWHERE);
        Child client = start(witness(keys).on(a));
        server.awaitListening();
        for (int i = 0; i < 4; i++) {
            client.tell("connect " + B);
        }
        client.tell("stream");
        client.await("^streaming", 4);
        server.tell("workers");
        assertEquals("4", server.await("^workers in use: (\\d+)").group(1));
        assertEquals(List.of("7000"), firewall.listening());

        firewall.resetLinks();
        client.await("^dialled moved: .* 10.9.0.2:7000: failover", 4);
        assertEquals(Set.of("7000"), Set.copyOf(firewall.inUse()));
        client.tell("finish");
        client.await("^dialled (closed|failed)", 4);
        assertEquals(4, client.count("^dialled closed"), client::toString);
        assertEquals(4, server.count("^accepted open"), server::toString);
    }
}
