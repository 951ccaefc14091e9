package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Servers that come up late, and that stop gracefully. */
class StartAndStopTest {
    @RegisterExtension
    final World world = new World();

    @Test
    void aGracefulStopTellsPeersAnswersRequestsAndFreesTheUri() {
        world.atServer.alsoOnMessage =
                (from, request) -> from.worker().schedule(() -> from.send(message(2)), Duration.ofSeconds(1));
        Listener listener = world.serve("workers=2");
        Connection polite = world.connect();
        Connection lingering = world.connectAgain();
        world.await(polite.send(message(1)));

        CompletableFuture<Void> stopped = listener.shutdown(Duration.ofSeconds(5));
        Node successor = world.node();
        successor.listen(World.URI, world.atServer);
        assertEquals(successor.id(), world.connectAgain().peer().nodeId());
        world.until(() -> world.atClient.messages.size() == 1);
        assertEquals(List.of("go away", "go away"), world.atClient.events);

        world.await(polite.close());
        world.run(5);
        assertEquals(1, world.server.connections().size());
        assertFalse(stopped.isDone());
        assertEquals(4000.0, (double) world.until(stopped::isDone), 50.0);
        world.await(lingering.closed());
    }

    @Test
    void aStopWithoutConnectionsIsOverAtOnceAlsoOnAClosedNode() {
        Listener listener = world.serve();
        assertTrue(world.until(listener.shutdown(Duration.ofDays(1))::isDone) < 5);
        world.server.close();
        assertTrue(listener.shutdown(Duration.ofDays(1)).isDone());
    }

    @Test
    void aNodeListsItsOpenConnections() {
        Connection first = world.connect();
        Connection second = world.connectAgain();
        assertEquals(Set.of(first, second), Set.copyOf(world.client.connections()));
        assertEquals(Set.copyOf(world.atServer.opened), Set.copyOf(world.server.connections()));
        first.abort("enough");
        world.run(5);
        assertEquals(List.of(second), world.client.connections());
        assertEquals(List.of(world.accepted()), world.server.connections());
    }

    @Test
    void connectCanWaitForAServerThatIsNotUpYet() {
        CompletableFuture<Connection> connect = world.node().connect(World.URI, world.atClient, Duration.ofMinutes(1));
        world.run(20_000);
        assertFalse(connect.isDone());
        world.serve();
        assertTrue(world.until(connect::isDone) < 600);
        world.await(connect.join().send(message(1)));
    }

    @Test
    void aWaitEndsWithTheLastCauseARefusalOrTheNodesClose() {
        Node client = world.node();
        CompletableFuture<Connection> late = client.connect(World.URI, world.atClient, Duration.ofSeconds(2));
        assertEquals(2000.0, (double) world.until(late::isDone), 20.0);
        world.failure(late, ErrorCode.NO_PATH, "no path to one://server");
        world.failure(client.connect("uno://server", world.atClient, Duration.ofDays(1)), ErrorCode.BAD_ADDRESS, "");

        CompletableFuture<Connection> waiting = client.connect(World.URI, world.atClient, Duration.ofDays(1));
        world.run(1000);
        client.workers().get(0).execute(client::close);
        world.failure(waiting, ErrorCode.CLOSED, "closed");
    }
}
