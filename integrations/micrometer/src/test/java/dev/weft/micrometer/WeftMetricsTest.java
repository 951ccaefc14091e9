package dev.weft.micrometer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.Weft;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.DoublePredicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WeftMetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final Node server = Weft.open();
    private final Node client =
            Weft.builder().set("max-buffered-bytes", "64MiB").open();
    private final WeftMetrics metrics = new WeftMetrics(client, Tags.of("node", "client"));

    @AfterEach
    void close() {
        client.connections().forEach(open -> open.abort("the test is over"));
        client.close();
        server.close();
    }

    @Test
    void anInterfaceThatIsFirstUsedAfterTheBindingShowsItsTraffic() throws Exception {
        metrics.bindTo(registry);
        new WeftMetrics(server, Tags.of("node", "server")).bindTo(registry);
        assertNull(registry.find("weft.sent").meter());

        Connection peer = connect(server.listen("tcp://127.0.0.1:0", (from, message) -> from.send(new byte[7])));
        peer.send(new byte[100]);
        peer.send(new byte[100]);

        String[] where = {
            "node", "client", "transport", "tcp", "device", peer.path().localDevice()
        };
        await("weft.sent", bytes -> bytes == 200, where);
        await("weft.received", bytes -> bytes == 14, where);
        await("weft.messages.sent", count -> count == 2, where);
        await("weft.messages.received", count -> count == 2, where);
        await("weft.carried", bytes -> bytes >= 214, where);
        await("weft.failovers", count -> count == 0, where);
        await("weft.received", bytes -> bytes == 200, "node", "server");
        await("weft.connections", count -> count == 1, "node", "client");
    }

    @Test
    void outputThatAPeerDoesNotTakeIsQueuedAndCountsAgainstTheBudget() throws Exception {
        metrics.bindTo(registry);
        Connection peer = connect(server.listen("tcp://127.0.0.1:0", (from, message) -> from.pause()));
        peer.send(new byte[1]).join();
        peer.send(new byte[8 << 20]);

        await("weft.queued", bytes -> bytes >= 8 << 20);
        await("weft.memory.used", bytes -> bytes >= 8 << 20);
        await("weft.memory.max", bytes -> bytes == 64 << 20);
        server.connections().forEach(Connection::resume);
        await("weft.queued", bytes -> bytes < 8 << 20);
    }

    @Test
    void failuresAreCountedByCodeAndAnOrderlyCloseIsNone() throws Exception {
        metrics.bindTo(registry);
        Listener listener = server.listen("tcp://127.0.0.1:0", (from, message) -> from.abort("no"));
        connect(listener).close().join();
        connect(listener).send(new byte[1]);
        await("weft.failures", count -> count == 1, "code", "PEER_ABORTED");
        assertThrows(CompletionException.class, client.connect("no address", Connection::send)::join);
        await("weft.failures", count -> count == 1, "code", "BAD_ADDRESS");

        assertEquals(
                2,
                registry.get("weft.failures").meters().stream()
                        .mapToDouble(WeftMetricsTest::valueOf)
                        .sum());
        await("weft.connections", count -> count == 0);
    }

    @Test
    void closingRemovesTheMeters() {
        connect(server.listen("tcp://127.0.0.1:0", Connection::send));
        metrics.bindTo(registry);
        assertEquals(1, registry.get("weft.sent").meters().size());
        metrics.close();
        assertEquals(List.of(), registry.getMeters());
    }

    private Connection connect(Listener listener) {
        return client.connect(listener.peer(), (from, message) -> {}).join();
    }

    private void await(String name, DoublePredicate isRight, String... tags) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        for (Meter meter; (meter = registry.find(name).tags(tags).meter()) == null || !isRight.test(valueOf(meter)); ) {
            assertTrue(
                    System.nanoTime() - deadline < 0, name + (meter == null ? " is missing" : " is " + valueOf(meter)));
            Thread.sleep(5);
        }
    }

    private static double valueOf(Meter meter) {
        return meter.measure().iterator().next().getValue();
    }
}
