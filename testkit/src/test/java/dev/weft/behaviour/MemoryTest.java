package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.SendResult;
import dev.weft.testkit.Faults;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node that is short of memory slows its peers, fails none, and serves those that are being read. */
class MemoryTest {
    @RegisterExtension
    final World world = new World();

    private List<Connection> connect(int count) {
        world.client = world.node();
        return IntStream.range(0, count).mapToObj(i -> world.connectAgain()).toList();
    }

    private long[] countWireBytes() {
        long[] carried = {0};
        world.one.faults().tap(bytes -> carried[0] += bytes.length);
        return carried;
    }

    @Test
    void messagesLargerThanTheBudgetTakeTurns() {
        world.serve("max-buffered-bytes=1MiB");
        connect(6).forEach(peer -> peer.send(message(3_000_000)));
        world.until(() -> {
            assertTrue(world.server.bufferedBytes() < 3_500_000);
            return world.atServer.messages.size() == 6;
        });
        world.atServer.messages.forEach(got -> assertArrayEquals(message(3_000_000), got));
        assertEquals(List.of(), world.atServer.events);
    }

    @ParameterizedTest
    @ValueSource(ints = {500, 30_000, 200_000})
    void pausedConnectionsAreSentMoreThanFitsAndLoseNothing(int size) {
        world.serve("max-buffered-bytes=1MiB");
        List<Connection> peers = connect(10);
        world.atServer.opened.forEach(Connection::pause);
        int each = 1_000_000 / size;
        peers.forEach(peer -> IntStream.range(0, each).forEach(i -> peer.send(message(size))));
        Connection healthy = world.connectAgain();
        world.run(500);
        assertTrue(world.server.bufferedBytes() < 512 << 10, world.server.bufferedBytes() + " bytes are held");

        healthy.send(message(2_000_000));
        assertTrue(world.until(() -> world.atServer.messages.size() == 1) < 50);
        world.atServer.opened.forEach(Connection::resume);
        peers.forEach(peer -> world.await(peer.close()));
        world.until(() -> world.atServer.messages.size() == 1 + 10 * each);
        world.atServer.messages.stream().skip(1).forEach(got -> assertArrayEquals(message(size), got));
    }

    @Test
    void aPipelineOfLargeAndSmallMessagesIsSentOnceBesidePausedAndStoppedPeers() {
        world.serve("max-buffered-bytes=16MiB");
        List<Connection> hoarders = connect(30);
        world.atServer.opened.forEach(Connection::pause);
        hoarders.forEach(peer -> IntStream.range(0, 40).forEach(i -> peer.send(message(20_000))));
        world.run(100);
        Connection stalled = world.connectAgain();
        Node stopped = world.client;
        Connection healthy = connect(1).get(0);
        stalled.sendBorrowed(ByteBuffer.allocate(5_000_000));
        world.until(() -> world.server.bufferedBytes() > 5_500_000);
        world.stopped.add(stopped);
        world.run(100);

        long[] carried = countWireBytes();
        for (int i = 0; i < 12; i++) {
            healthy.sendBorrowed(ByteBuffer.allocate(100_000));
            healthy.send(message(10));
        }
        assertTrue(world.until(() -> world.atServer.messages.size() == 24) < 12);
        assertTrue(carried[0] < 1_210_000, carried[0] + " bytes were carried");
    }

    @Test
    void aConnectionThatPausesInTheMiddleOfAMessageGivesWay() {
        world.serve("max-buffered-bytes=1MiB");
        List<Connection> peers = connect(2);
        peers.get(0).send(message(5_000_000));
        world.until(() -> world.server.bufferedBytes() > 5_000_000);
        world.atServer.opened.get(0).pause();

        peers.get(1).send(message(4_000_000));
        assertTrue(world.until(() -> world.atServer.messages.size() == 1) < 200);
        world.atServer.opened.get(0).resume();
        world.until(() -> world.atServer.messages.size() == 2);
        assertArrayEquals(message(5_000_000), world.atServer.messages.get(1));
    }

    @Test
    void stoppedSendersAllGiveWayAtOnceAndCarryOnLater() {
        world.serve("max-buffered-bytes=1MiB");
        connect(20).forEach(peer -> peer.send(message(1_000_000)));
        Node stopped = world.client;
        Connection healthy = connect(1).get(0);
        world.stopped.add(stopped);
        int before = world.atServer.messages.size();
        assertTrue(before < 10);

        healthy.send(message(2_000_000));
        assertTrue(world.until(() -> world.atServer.messages.stream().anyMatch(got -> got.length == 2_000_000)) < 2500);
        world.stopped.clear();
        world.until(() -> world.atServer.messages.size() == 21);
        assertEquals(List.of(), world.atServer.events);
    }

    @Test
    void aSmallMessageDoesNotWaitBehindLargeOnes() {
        world.serve("max-buffered-bytes=1MiB");
        List<Connection> peers = connect(20);
        world.one.faults().largestPiece(999);
        peers.subList(1, 20).forEach(peer -> peer.send(message(1_000_000)));
        world.until(() -> !world.atServer.messages.isEmpty());
        peers.get(0).send(message(20_000));
        peers.get(0).send(message(50_000));
        world.until(() -> world.atServer.opened.get(0).counters().messagesReceived() == 2);
        assertTrue(world.atServer.messages.size() < 8, world.atServer.messages.size() + " came first");
    }

    @Test
    void oneLargeSendToAPausedPeerLeavesTheOthersTheirBuffers() {
        world.serve("max-buffered-bytes=256MiB");
        world.client = world.node("workers=16", "max-buffered-bytes=256MiB");
        Connection paused = world.await(world.client.workers().get(0).connect(World.URI, world.atClient));
        world.accepted().pause();
        Connection other = world.await(world.client.workers().get(0).connect(World.URI, world.atClient));
        CompletableFuture<Void> held = paused.send(new byte[33 << 20]);
        world.run(100);

        int accepted = 0;
        while (other.trySend(new byte[1020], 0, 1020) == SendResult.SENT) {
            accepted++;
        }
        assertEquals(4096, accepted, "a whole send-buffer");
        assertFalse(held.isDone());
    }

    /** Serves as the guide's echo does, with an answer of this size to every message but an empty one. */
    private void serveAnswers(int size, String budget) {
        byte[] answer = new byte[size];
        world.atServer.alsoOnWritable = Connection::resume;
        world.atServer.alsoOnMessage = (from, message) -> {
            if (message.getByte(0) == 0) {
                from.send(answer);
            }
            if (!from.isWritable()) {
                from.pause();
            }
        };
        world.serve("max-buffered-bytes=" + budget);
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 20_000, 100_000})
    void largeAnswersToManyRequestsStayNearTheBudget(int requestSize) {
        serveAnswers(1 << 20, "8MiB");
        List<Connection> peers = connect(40);
        world.one.faults().largestPiece(9999);
        for (int i = 0; i < 2; i++) {
            peers.forEach(peer -> peer.send(new byte[requestSize]));
        }
        world.until(() -> {
            assertTrue(world.server.bufferedBytes() < 11 << 20, world.server.bufferedBytes() + " bytes are held");
            return world.atClient.messages.size() == 80;
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 500_000})
    void peersThatAskAndDoNotReadAreHeldBackWhileOthersAreServed(int requestSize) {
        serveAnswers(500_000, "16MiB");
        world.client = world.node("receive-window=16KiB");
        List<Connection> peers =
                IntStream.range(0, 100).mapToObj(i -> world.connectAgain()).toList();
        ByteBuffer request = ByteBuffer.allocate(requestSize);
        peers.forEach(Connection::pause);
        peers.forEach(peer -> peer.sendBorrowed(request));
        world.run(10_000);
        assertTrue(world.server.bufferedBytes() < 20 << 20, world.server.bufferedBytes() + " bytes are held");

        Connection healthy = world.connectAgain();
        byte[] upload = new byte[3_000_000];
        upload[0] = 1;
        IntStream.range(0, 3).forEach(i -> healthy.send(upload));
        healthy.send(request);
        assertTrue(world.until(() -> world.atClient.messages.size() == 1) < 200);

        peers.forEach(Connection::resume);
        world.until(() -> world.atClient.messages.size() == 101);
    }

    @Test
    void aSlowMessageThatFillsTheBudgetDoesNotHoldUpSmallerOnes() {
        world.serve("max-buffered-bytes=16MiB");
        List<Connection> peers = connect(2);
        peers.get(0).sendBorrowed(ByteBuffer.allocate(30_000_000));
        world.until(() -> world.server.bufferedBytes() > 30_000_000);
        peers.get(1).send(message(1_500_000));
        world.until(() -> !world.atServer.messages.isEmpty());
        assertEquals(1_500_000, world.atServer.messages.get(0).length);
    }

    @Test
    void onlyTheMissingPiecesAreRepeatedAfterACut() {
        Connection peer = world.connect();
        long[] carried = countWireBytes();
        world.one.faults().cutAfter(7_000_000, Faults.Cut.LOUD);
        world.await(peer.send(message(8_000_000)));
        assertEquals(1, peer.counters().failovers());
        assertArrayEquals(message(8_000_000), world.atServer.messages.get(0));
        assertTrue(carried[0] < 8_400_000, carried[0] + " bytes were carried");
    }

    @Test
    void aLoneMessageOfModestSizeWaitsForNoAdmission() {
        Connection peer = world.connect();
        peer.send(message(200_000));
        world.client.workers().get(0).poll();
        world.stopped.add(world.client);
        world.until(() -> world.atServer.messages.size() == 1);
    }

    @Test
    void allMemoryComesBackWhenConnectionsFailInTheMiddle() {
        world.serve("max-buffered-bytes=1MiB");
        List<Connection> peers = connect(6);
        world.atServer.opened.subList(0, 3).forEach(Connection::pause);
        for (int size : List.of(100, 40_000, 20_000, 900_000)) {
            peers.forEach(peer -> peer.send(message(size)));
            CompletableFuture.runAsync(() -> peers.forEach(peer -> peer.send(message(size))))
                    .join();
        }
        world.run(3);
        peers.forEach(peer -> peer.abort("enough"));
        world.run(2000);
        assertEquals(0, world.server.bufferedBytes());
        assertEquals(0, world.client.bufferedBytes());
    }

    @Test
    void theNodesOfAJvmShareItsMemoryUnlessTheyHaveALimit() {
        List<Node> nodes = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            nodes.add(world.node());
        }
        assertTrue(nodes.stream().mapToLong(Node::maxBufferedBytes).sum()
                <= Runtime.getRuntime().maxMemory() / 2);
        long crowded = nodes.get(0).maxBufferedBytes();
        assertEquals(3 << 20, world.node("max-buffered-bytes=3MiB").maxBufferedBytes());
        assertEquals(crowded, nodes.get(0).maxBufferedBytes());

        nodes.subList(1, 40).forEach(node -> node.workers().get(0).execute(node::close));
        world.run(10);
        assertTrue(nodes.get(0).maxBufferedBytes() > crowded);
    }
}
