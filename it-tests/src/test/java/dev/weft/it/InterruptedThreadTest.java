package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An interrupt neither cuts Weft's work short nor is lost, whichever thread has it. */
class InterruptedThreadTest {
    private static final String LOOPBACK = "tcp://127.0.0.1:0";
    private static final int MESSAGES = 100;
    private static final long BUSY_NANOS = 200_000_000;

    private final AtomicInteger received = new AtomicInteger();
    private final MessageHandler counting = (from, message) -> received.incrementAndGet();

    @AfterEach
    void clearTheFlag() {
        Thread.interrupted();
    }

    @ParameterizedTest
    @CsvSource({"tcp, adaptive", "tcp, manual", "shm, adaptive", "shm, manual"})
    void closingANodeDrainsAndWaits(String transport, String progress) {
        Thread closer = Thread.currentThread();
        try (Node server = builder(transport).open();
                Node client = builder(transport).set("progress", progress).open()) {
            String peer = server.listen(LOOPBACK, counting).peer();
            Connection connection = await(client, client.connect(peer, counting));
            CompletableFuture<Boolean> busy = new CompletableFuture<>();
            // The peer reads late, and a second interrupt comes in the middle of the wait.
            server.workers().get(0).execute(() -> {
                busy.complete(true);
                LockSupport.parkNanos(BUSY_NANOS / 2);
                closer.interrupt();
                LockSupport.parkNanos(BUSY_NANOS / 2);
            });
            busy.join();
            for (int i = 0; i < MESSAGES; i++) {
                connection.send(new byte[16 << 10]);
            }
            closer.interrupt();
            client.close();
            assertTrue(Thread.interrupted());
            assertEquals(MESSAGES, received.get());
            assertTrue(connection.closed().isDone());
            assertFalse(connection.closed().isCompletedExceptionally());
        }
    }

    @Test
    void closingAListenerWaitsUntilItsPortIsFree() throws IOException {
        try (Node node = Weft.open()) {
            Listener listener = node.listen(LOOPBACK, counting);
            // A busy worker, so that a close which does not wait returns with the port still bound.
            node.workers().get(0).execute(() -> LockSupport.parkNanos(BUSY_NANOS));
            Thread.currentThread().interrupt();
            listener.close();
            assertTrue(Thread.interrupted());
            new ServerSocket(listener.uri().getPort(), 1, InetAddress.getLoopbackAddress()).close();
        }
    }

    @ParameterizedTest
    @CsvSource({"tcp, adaptive", "tcp, manual", "shm, adaptive", "shm, manual"})
    void aThreadThatStaysInterruptedCanUseANodeFromStartToEnd(String transport, String progress) {
        Thread.currentThread().interrupt();
        try (Node node = builder(transport)
                .set("progress", progress)
                .blockingExecutor(Runnable::run)
                .open()) {
            assertTrue(node.describe().transports().get(0).available());
            try (Listener listener = node.listen(LOOPBACK, counting)) {
                exchange(node, listener, transport);
            }
        }
        assertTrue(Thread.interrupted());
    }

    @ParameterizedTest
    @CsvSource({"tcp, adaptive", "tcp, spin", "shm, sleep", "shm, spin"})
    void aFlagThatHandlersLeaveOnTheWorkerHarmsNothing(String transport, String progress) {
        try (Node node = builder(transport).set("progress", progress).open()) {
            Listener listener = node.listen(LOOPBACK, (from, message) -> {
                received.incrementAndGet();
                Thread.currentThread().interrupt();
            });
            exchange(node, listener, transport);
            exchange(node, listener, transport);
        }
    }

    private void exchange(Node node, Listener listener, String transport) {
        received.set(0);
        Connection connection = await(node, node.connect(listener.peer(), counting));
        assertEquals(transport, connection.path().transport());
        for (int i = 0; i < MESSAGES; i++) {
            connection.send(new byte[1000]);
        }
        await(node, connection.close());
        assertEquals(MESSAGES, received.get());
        assertEquals(0, connection.counters().failovers());
    }

    private static NodeBuilder builder(String transport) {
        assumeTrue(transport.equals("tcp") || System.getProperty("os.name").equals("Linux"), "shm needs Linux");
        return Weft.builder().set("transports", transport);
    }

    private static <T> T await(Node node, CompletableFuture<T> future) {
        Worker worker = node.workers().get(0);
        boolean manual = node.settings().entries().stream()
                .anyMatch(
                        entry -> entry.key().equals("progress") && entry.value().equals("manual"));
        while (manual && !future.isDone()) {
            worker.poll(1_000_000);
        }
        return future.join();
    }
}
