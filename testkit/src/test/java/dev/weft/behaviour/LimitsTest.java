package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LimitsTest {
    @RegisterExtension
    final World world = new World();

    @Test
    void theSmallerMessageLimitHoldsInBothDirections() {
        world.serve("max-message-size=1000");
        Connection peer = world.connect();
        world.failure(peer.send(message(1001)), ErrorCode.MESSAGE_TOO_LARGE, "the peer's max-message-size, 1000");
        assertThrows(IllegalArgumentException.class, () -> world.accepted().trySend(ByteBuffer.allocate(1001)));
        world.await(peer.send(message(1000)));
    }

    @Test
    void aConnectionPastTheLimitIsRefusedUntilOneCloses() {
        world.serve("max-connections=1");
        Connection first = world.connect();
        world.failure(world.client.connect(World.URI, world.atClient), ErrorCode.LIMIT, "max-connections, 1");
        world.await(first.close());
        world.run(5);
        world.await(world.connectAgain().send(message(1)));
    }

    @Test
    void unfinishedHandshakesAreLimitedInNumberAndAge() {
        world.serve("max-handshakes=1", "handshake-timeout=3s");
        Node lingerer = world.node();
        CompletableFuture<Connection> slow = lingerer.connect(World.URI, world.atClient);
        world.until(() -> world.one.faults().openLinks() == 2);
        world.stopped.add(lingerer);
        world.client = world.node();
        world.failure(world.client.connect(World.URI, world.atClient), ErrorCode.NO_PATH, "max-handshakes");
        world.run(3000);
        world.await(world.connectAgain().send(message(1)));
        assertFalse(slow.isDone());
    }

    @Test
    void anOversizedAddressIsRefused() {
        Listener listener = world.node().listen("one://" + "x".repeat(300), world.atServer);
        Node client = world.node("max-address-size=256");
        world.failure(
                client.connect(listener.address().toString(), world.atClient),
                ErrorCode.BAD_ADDRESS,
                "max-address-size is 256");
        world.failure(
                client.connect(listener.uri().toString(), world.atClient),
                ErrorCode.NO_PATH,
                "max-address-size is 256");
    }

    @Test
    void largeMessagesTakeTurnsInASmallBudget() {
        world.serve("receive-window=16KiB", "reassembly-budget=1MiB", "max-buffered-bytes=1MiB");
        world.client = world.node();
        List<Connection> peers =
                IntStream.range(0, 6).mapToObj(i -> world.connectAgain()).toList();
        peers.forEach(peer -> peer.send(message(3_000_000)));
        world.until(() -> world.atServer.messages.size() == 6);
        world.atServer.messages.forEach(got -> assertArrayEquals(message(3_000_000), got));
        assertEquals(List.of(), world.atServer.events);
    }

    @Test
    void whenMemoryRunsOutTheLargestHoarderFails() {
        world.serve("receive-window=600KiB", "max-buffered-bytes=1MiB");
        Connection first = world.connect();
        world.accepted().pause();
        Connection second = world.connectAgain();
        world.accepted().pause();
        world.await(first.send(message(600_000)));
        world.await(second.send(message(500_000)));
        world.failure(first.closed(), ErrorCode.LIMIT, "max-buffered-bytes");
        world.accepted().resume();
        world.await(second.close());
        assertArrayEquals(message(500_000), world.atServer.messages.get(0));
    }

    @Test
    void anErrorFromAcceptsRefusesOnlyThatPeer() {
        Connection earlier = world.connect();
        world.atServer.accepting = peer -> {
            throw new NoClassDefFoundError("gone");
        };
        world.failure(world.client.connect(World.URI, world.atClient), ErrorCode.REFUSED, "NoClassDefFoundError");
        world.await(earlier.send(message(1)));
        assertEquals(0, earlier.counters().failovers());
    }

    @Test
    void eitherApplicationCanRefuseAPeer() {
        world.serve();
        Node client = world.node();
        world.atServer.accepting = peer -> !peer.nodeId().equals(client.id());
        world.failure(client.connect(World.URI, world.atClient), ErrorCode.REFUSED, "the application refused");
        world.atClient.accepting = peer -> false;
        world.failure(world.node().connect(World.URI, world.atClient), ErrorCode.REFUSED, "this node's application");
        assertEquals(List.of(), world.atServer.opened);
        assertEquals(List.of(), world.atClient.events);
    }
}
