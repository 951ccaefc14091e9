package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;

class LimitsTest {
    @RegisterExtension
    final World world = new World();

    @Test
    void theSmallerMessageLimitHoldsInBothDirections() {
        world.serve("max-message-size=1000");
        Connection peer = world.connect();
        ByteBuffer tooLarge = ByteBuffer.allocate(1001);
        for (Executable send : List.<Executable>of(
                () -> peer.send(tooLarge), () -> peer.sendBorrowed(tooLarge), () -> peer.offer(tooLarge))) {
            WeftException thrown = assertThrows(WeftException.class, send);
            assertEquals(ErrorCode.MESSAGE_TOO_LARGE, thrown.code());
            assertTrue(thrown.getMessage().contains("the peer's max-message-size, 1000"), thrown.getMessage());
        }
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
