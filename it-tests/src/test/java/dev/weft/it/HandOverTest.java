package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.Connection;
import dev.weft.ConnectionRequest;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.NoPathException;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.Worker;
import dev.weft.it.harness.Keys;
import dev.weft.it.harness.Wait;
import dev.weft.testkit.Faults.Cut;
import dev.weft.testkit.MemoryTransport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every link of a connection reaches its worker: sockets by hand-over, and other transports by their own addresses. */
class HandOverTest {
    private static final String URI = "tcp://127.0.0.1:0";
    private static Map<String, String> keys;

    private final MemoryTransport packets = MemoryTransport.datagrams("packets");
    private final List<Node> nodes = new ArrayList<>();
    private final List<Connection> accepted = new CopyOnWriteArrayList<>();
    private final BlockingQueue<byte[]> echoes = new LinkedBlockingQueue<>();
    private final MessageHandler collector = (from, message) -> echoes.add(message.toByteArray());
    private volatile Consumer<ConnectionRequest> choice = ConnectionRequest::assign;
    private final MessageHandler echo = new MessageHandler() {
        @Override
        public void onRequest(ConnectionRequest request) {
            choice.accept(request);
        }

        @Override
        public void onOpen(Connection connection) {
            accepted.add(connection);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            from.send(message);
        }
    };

    @BeforeAll
    static void makeAKey(@TempDir Path folder) {
        keys = Keys.settings(folder);
    }

    @AfterEach
    void closeNodes() {
        nodes.forEach(Node::close);
    }

    private Node node(boolean tls, String transports, String... settings) {
        NodeBuilder builder = Weft.builder().provider(packets).set("transports", transports);
        (tls ? keys : Map.<String, String>of()).forEach(builder::set);
        Stream.of(settings).map(setting -> setting.split("=")).forEach(pair -> builder.set(pair[0], pair[1]));
        nodes.add(builder.open());
        return nodes.get(nodes.size() - 1);
    }

    private void exchange(Connection peer) throws InterruptedException {
        byte[] bytes = new byte[300_000];
        new SplittableRandom(1).nextBytes(bytes);
        peer.send(bytes);
        assertArrayEquals(bytes, echoes.poll(Wait.PATIENCE.toSeconds(), TimeUnit.SECONDS));
    }

    private Connection connectByPackets(boolean tls, Listener listener) throws InterruptedException {
        Connection peer =
                node(tls, "packets,tcp").connect(listener.peer(), collector).join();
        Wait.until(() -> peer.path().transport().equals("packets"), () -> "still on " + peer.path());
        exchange(peer);
        return peer;
    }

    private List<Worker> workersInUse() {
        return accepted.stream().map(Connection::worker).toList();
    }

    @ParameterizedTest
    @CsvSource({"tcp, false", "tcp, true", "shm, false", "shm, true"})
    void connectionsGoToTheWorkersInTurn(String best, boolean tls) throws InterruptedException {
        assumeTrue(best.equals("tcp") || System.getProperty("os.name").equals("Linux"), "shm needs Linux");
        String transports = best.equals("tcp") ? "tcp" : "shm,tcp";
        Node server = node(tls, transports, "workers=2");
        Node client = node(tls, transports);
        Listener listener = server.listen(URI, echo);
        String address = listener.address().toString();
        for (String name : List.of(listener.peer(), listener.peer(), address, address)) {
            Connection peer = client.connect(name, collector).join();
            assertEquals(best, peer.path().transport());
            exchange(peer);
        }
        assertEquals(Stream.of(0, 1, 0, 1).map(server.workers()::get).toList(), workersInUse());
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aSessionMovesBetweenDatagramsAndThePort(boolean tls, boolean onAnotherNode) throws InterruptedException {
        Node server = node(tls, "packets,tcp", "workers=2");
        Worker chosen = onAnotherNode
                ? node(tls, "packets,tcp").workers().get(0)
                : server.workers().get(1);
        choice = request -> request.assign(chosen, echo);
        Listener listener = server.listen(URI, echo);
        Connection peer = connectByPackets(tls, listener);
        assertEquals(server.id(), peer.peer().nodeId());

        packets.faults().unplug().cutAll(Cut.LOUD);
        exchange(peer);
        assertEquals("127.0.0.1:" + listener.uri().getPort(), peer.path().remoteAddress());
        assertEquals(List.of(chosen), workersInUse());
    }

    @Test
    void aSessionCanFailOverWhileItsNodeCloses() throws InterruptedException {
        Node server = node(false, "packets,tcp", "workers=2");
        choice = request -> request.assign(server.workers().get(1), echo);
        Connection peer = connectByPackets(false, server.listen(URI, echo));
        packets.faults().unplug();
        accepted.get(0).send(new byte[7]);
        peer.send(new byte[0]);
        server.close();
        accepted.get(0).closed().join();
        assertEquals(7, echoes.take().length);
    }

    @Test
    void aLinkDoesNotWaitForABlockedWorkerForEver() throws InterruptedException {
        Node server = node(false, "tcp", "workers=2", "handshake-timeout=1s");
        Node client = node(false, "tcp");
        choice = request -> request.assign(server.workers().get(1), echo);
        Listener listener = server.listen(URI, echo);
        Semaphore blocked = new Semaphore(0);
        server.workers().get(1).execute(blocked::acquireUninterruptibly);
        try {
            CompletableFuture<Connection> dialled = client.connect(listener.peer(), collector);
            Throwable failure =
                    assertThrows(CompletionException.class, dialled::join).getCause();
            assertInstanceOf(NoPathException.class, failure);
            assertTrue(failure.getMessage().contains("closed the link"), failure.getMessage());
        } finally {
            blocked.release();
        }
        exchange(client.connect(listener.peer(), collector).join());
        assertEquals(List.of(server.workers().get(1)), workersInUse());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLinkThatMovesToAnotherNodeLeavesNoChargeBehind(boolean tls) {
        Node server = node(tls, "tcp");
        Node other = node(tls, "tcp");
        choice = request -> request.assign(other.workers().get(0), echo);
        Listener listener = server.listen(URI, echo);
        long idle = server.bufferedBytes();
        long othersIdle = other.bufferedBytes();
        Connection peer = node(tls, "tcp").connect(listener.peer(), collector).join();
        assertEquals(idle, server.bufferedBytes());
        assertNotEquals(othersIdle, other.bufferedBytes());
        peer.close().join();
        Wait.until(() -> other.bufferedBytes() == othersIdle, () -> "still charged: " + other.bufferedBytes());
    }

    @Test
    void aWorkerWithoutTlsCannotServeAListenerThatHasIt() {
        Worker plain = node(false, "tcp").workers().get(0);
        choice = request -> request.assign(plain, echo);
        Listener listener = node(true, "tcp").listen(URI, echo);
        CompletableFuture<Connection> dialled = node(true, "tcp").connect(listener.peer(), collector);
        String message = assertThrows(CompletionException.class, dialled::join).getMessage();
        assertTrue(message.contains("onRequest threw java.lang.IllegalArgumentException"), message);
    }
}
