package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.testkit.Faults.Cut;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What one connection learns about a peer serves the others. */
class SharedPeerTest {
    private static final String BOTH = "transports=two,one";

    @RegisterExtension
    final World world = new World();

    private List<Connection> fallBack(int count) {
        world.serve(BOTH);
        world.client = world.node(BOTH);
        world.two.faults().unplug();
        List<CompletableFuture<Connection>> connects = IntStream.range(0, count)
                .mapToObj(i -> world.client.connect(World.URI, world.atClient))
                .toList();
        return connects.stream().map(world::await).toList();
    }

    private int searchesIn(int seconds) {
        int searches = 0;
        for (int step = 0, before = 0; step < 100 * seconds; step++) {
            world.run(10);
            int open = world.two.faults().openLinks();
            searches += Math.max(0, open - before);
            before = open;
        }
        return searches;
    }

    @Test
    void connectionsThatFellBackSearchAsOneAndAllMoveBack() {
        List<Connection> peers = fallBack(1000);
        int early = searchesIn(30);
        int late = searchesIn(30);
        assertTrue(early <= 10 && late > 0 && late <= 4, early + " searches, and then " + late);

        world.two.faults().plugIn();
        world.until(() -> !world.atClient.events.isEmpty());
        world.run(1000);
        assertTrue(peers.stream().allMatch(peer -> peer.path().transport().equals("two")));
    }

    @Test
    void theSearchGoesOnWhenTheConnectionThatLeadsItEnds() {
        List<Connection> peers = fallBack(2);
        world.until(() -> world.two.faults().openLinks() == 1);
        peers.get(0).close();
        world.two.faults().plugIn();
        assertTrue(world.until(() -> peers.get(1).path().transport().equals("two")) < 3000);
    }

    @Test
    void aBusyPeerIsNotDialledByEveryConnectionAndACutMovesThemAll() {
        world.connect(BOTH);
        IntStream.range(1, 100).forEach(i -> world.connectAgain());
        world.stopped.add(world.server);
        world.atClient.opened.forEach(peer -> peer.send(message(1)));
        for (int step = 0; step < 200; step++) {
            world.run(10);
            assertTrue(world.two.faults().openLinks() <= 2 * 100 + 4);
        }
        world.stopped.clear();
        world.run(1000);
        assertEquals(List.of(), world.atClient.events);

        world.two.faults().unplug();
        world.atClient.opened.forEach(peer -> peer.send(message(1)));
        assertTrue(world.until(() -> world.atServer.messages.size() == 200) < 800);
    }

    @Test
    void aPathThatStalledOneConnectionIsTriedLastByAnother() {
        Connection first = world.connect("transports=one,two,three");
        Connection second = world.connectAgain();
        world.one.faults().dropLargerThan(1000);
        world.two.faults().dropLargerThan(1000);
        world.await(first.send(message(5000)));

        world.one.faults().cutAll(Cut.LOUD);
        world.await(second.send(message(5000)));

        assertEquals("three", second.path().transport());
        assertEquals(1, second.counters().failovers());
    }
}
