package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.testkit.Faults.Cut;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The faults really happen, so that tests which inject them prove something. */
class MemoryTransportTest {
    private static final class Talk implements AutoCloseable {
        private final Simulation simulation;
        private final Connection connection;

        Talk(MemoryTransport network) {
            simulation = new Simulation(network);
            String peer = simulation
                    .node(builder -> {})
                    .listen("mem://alpha", new Party.Host())
                    .peer();
            connection = simulation.await(simulation.node(builder -> {}).connect(peer, new Party()));
        }

        long millisToSend(int size) {
            Duration start = simulation.elapsed();
            simulation.await(connection.send(new byte[size]));
            return simulation.elapsed().minus(start).toMillis();
        }

        @Override
        public void close() {
            simulation.close();
        }
    }

    @Test
    void aLoudCutIsNoticedAtOnceAndASilentOneAfterTheSuspectTimeout() {
        MemoryTransport network = MemoryTransport.streams("mem");
        try (Talk talk = new Talk(network)) {
            network.faults().cutAfter(30, Cut.LOUD);
            assertTrue(talk.millisToSend(100) < 100);
            network.faults().cutAfter(30, Cut.SILENT);
            long millis = talk.millisToSend(100);
            assertTrue(millis >= 300 && millis < 1000, millis + " ms");
            assertEquals(2, talk.connection.counters().failovers());
        }
    }

    @Test
    void aResetLinkIsReplaced() {
        for (MemoryTransport network : List.of(MemoryTransport.streams("mem"), MemoryTransport.datagrams("mem"))) {
            try (Talk talk = new Talk(network)) {
                network.faults().cutAll(Cut.RESET);
                assertTrue(talk.millisToSend(100) < 100);
                assertEquals(1, talk.connection.counters().failovers());
            }
        }
    }

    @Test
    void onlyLargeWritesAreDropped() {
        for (MemoryTransport network : List.of(MemoryTransport.streams("mem"), MemoryTransport.datagrams("mem"))) {
            try (Talk talk = new Talk(network)) {
                network.faults().dropLargerThan(1_000);
                assertTrue(talk.millisToSend(100) < 100);
                CompletableFuture<Void> sent = talk.connection.send(new byte[2_000]);
                talk.simulation.runFor(Duration.ofSeconds(5));
                assertFalse(sent.isDone());
                network.faults().dropLargerThan(Integer.MAX_VALUE);
                talk.simulation.await(sent);
            }
        }
    }

    @Test
    void nothingPassesWhileUnplugged() {
        for (MemoryTransport network : List.of(MemoryTransport.streams("mem"), MemoryTransport.datagrams("mem"))) {
            try (Talk talk = new Talk(network)) {
                network.faults().unplug();
                CompletableFuture<Void> sent = talk.connection.send(new byte[1]);
                talk.simulation.runFor(Duration.ofSeconds(5));
                assertFalse(sent.isDone());
                network.faults().plugIn();
                talk.simulation.await(sent);
            }
        }
    }

    @Test
    void lostAndDamagedDatagramsAreCountedAsRetransmits() {
        assertEquals(0, retransmitsUnder(faults -> {}));
        assertTrue(retransmitsUnder(faults -> faults.loss(0.1)) > 30);
        assertTrue(retransmitsUnder(faults -> faults.corruption(0.1)) > 30);
    }

    private static long retransmitsUnder(Consumer<Faults> fault) {
        MemoryTransport network = MemoryTransport.datagrams("mem");
        try (Talk talk = new Talk(network)) {
            fault.accept(network.faults());
            talk.millisToSend(1 << 20);
            IntStream.range(0, 20).forEach(i -> talk.millisToSend(3_000));
            talk.simulation.runFor(Duration.ofMillis(100));
            return talk.connection.counters().retransmits();
        }
    }

    @Test
    void itIsOffUnlessNamedAndALabelIsBoundOnce() {
        try (Node node = Weft.builder()
                .discovery(false)
                .provider(MemoryTransport.streams("mem"))
                .open()) {
            assertFalse(node.describe().transports().get(0).enabled());
            node.listen("mem://alpha", new Party());
            String message = assertThrows(WeftException.class, () -> node.listen("mem://alpha", new Party()))
                    .getMessage();
            assertTrue(message.contains("mem://alpha is in use"), message);
        }
    }

    @Test
    void aShareOutsideItsRangeIsRefused() {
        assertThrows(
                IllegalArgumentException.class,
                () -> MemoryTransport.datagrams("mem").faults().loss(5));
    }
}
