package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.it.harness.Keys;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS holds on sockets and on shared memory, also when a connection starts on one and moves to the other. */
class TlsOnRealLinksTest {
    private static Map<String, String> tls;

    @BeforeAll
    static void makeAKey(@TempDir Path folder) {
        tls = Keys.settings(folder);
    }

    private static Node secured(String transport) {
        NodeBuilder builder = Weft.builder().set("transports", transport);
        tls.forEach(builder::set);
        return builder.open();
    }

    @Test
    void aListenerWithARandomNameGivesAPeerThatCanBeDialled() {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "shm needs Linux");
        try (Node listening = secured("shm");
                Node dialling = secured("shm")) {
            String peer = listening.listen("shm:///", Connection::send).peer();
            assertEquals(
                    listening.id(),
                    dialling.connect(peer, Connection::send).join().peer().nodeId());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "shm"})
    void carriesALargeMessageAndRefusesPlainText(String transport) {
        assumeTrue(transport.equals("tcp") || System.getProperty("os.name").equals("Linux"), "shm needs Linux");
        byte[] bytes = new byte[6 << 20];
        new SplittableRandom(1).nextBytes(bytes);
        try (Node listening = secured(transport);
                Node dialling = secured(transport);
                Node plain = Weft.builder().set("transports", transport).open()) {
            Listener listener = listening.listen("tcp://127.0.0.1:0", Connection::send);
            CompletableFuture<byte[]> echo = new CompletableFuture<>();
            Connection connection = dialling.connect(
                            listener.uri().toString(), (from, message) -> echo.complete(message.toByteArray()))
                    .join();
            assertEquals(transport, connection.path().transport());
            assertEquals(Optional.of("CN=alpha"), connection.peer().identity());
            connection.sendBorrowed(ByteBuffer.allocateDirect(bytes.length).put(0, bytes));
            assertArrayEquals(bytes, echo.join());

            CompletableFuture<Connection> refused =
                    plain.connect(listener.address().toString(), Connection::send);
            String message =
                    assertThrows(CompletionException.class, refused::join).getMessage();
            assertTrue(message.contains("the peer requires TLS"), message);
        }
    }
}
