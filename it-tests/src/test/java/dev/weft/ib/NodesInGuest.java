package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.it.harness.Wait;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whole nodes with the plugins as they are found. */
class NodesInGuest {
    static final Duration PATIENCE = Duration.ofMinutes(4);

    @Test
    void aTcpUriMovesToIbByItselfAndCarriesALargeMessageWhole() throws Exception {
        // On one host, shared memory would win.
        try (Node listener = patientNode("!memory,!rxe0:1");
                Node dialler = patientNode("!memory,!rxe1:1")) {
            CompletableFuture<byte[]> received = new CompletableFuture<>();
            String uri = listener.listen(
                            "tcp://198.51.100.2:0", (from, message) -> received.complete(message.toByteArray()))
                    .peer();
            assertTrue(uri.startsWith("tcp://"), uri);

            Connection connection = dialler.connect(uri, (from, message) -> {}).get();

            System.out.println("connect ended on " + connection.path());
            // Emulation can make the first attempt miss path-timeout; the connection then moves a little later.
            Wait.until(() -> connection.path().transport().equals("ib"), connection.path()::toString);
            assertEquals(
                    "rxe0:1 rxe1:1",
                    connection.path().localDevice() + " " + connection.path().remoteDevice());
            byte[] expected = new byte[5_000_001];
            ByteBuffer message = LinkChecks.random(expected.length).get(0, expected);
            connection.sendBorrowed(message).get();
            assertArrayEquals(expected, received.get());
        }
    }

    private static Node patientNode(String interfaces) {
        NodeBuilder builder = Weft.builder().set("interfaces", interfaces).set("path-timeout", "1s");
        Stream.of("probe", "connect", "handshake", "suspect", "peer")
                .forEach(wait -> builder.set(wait + "-timeout", "2m"));
        return builder.open();
    }

    static Node impatientNode(String adapter) {
        NodeBuilder builder = Weft.builder().set("transports", "ib").set("ib.devices", adapter);
        Stream.of("probe", "connect", "handshake").forEach(wait -> builder.set(wait + "-timeout", "2m"));
        return builder.set("peer-timeout", "5s").open();
    }

    static void assertTimesOut(Connection connection) {
        assertEquals("ib", connection.path().transport());
        Throwable failure = assertThrows(
                        ExecutionException.class, () -> connection.closed().get(2, TimeUnit.MINUTES))
                .getCause();
        assertEquals(
                ErrorCode.PEER_TIMEOUT,
                assertInstanceOf(WeftException.class, failure).code(),
                failure::toString);
    }
}
