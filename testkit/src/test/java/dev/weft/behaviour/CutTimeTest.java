package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.testkit.MemoryTransport;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The timers must leave a quarter of the second in which a cut is to be found to the network and the machine. */
class CutTimeTest {
    private static final String ALL = "transports=two,three,one";
    private static final int LONGEST_MILLIS = 750;
    private static final int CROWD = 66;

    @RegisterExtension
    final World world = new World();

    @BeforeEach
    void layCables() {
        List.of(world.one, world.two, world.three).forEach(MemoryTransport::asCable);
    }

    private void assertDelivered(Connection from) {
        int before = world.atClient.messages.size();
        from.send(message(1));
        assertInTime(world.until(() -> world.atClient.messages.size() > before));
    }

    private static void assertInTime(long millis) {
        assertTrue(millis < LONGEST_MILLIS, millis + " ms");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStreamGoesOnAfterEachOfManyCutsInARow(boolean fromDialler) {
        Connection peer = world.connect("transports=two,one");
        Connection sender = fromDialler ? peer : world.accepted();
        for (int cut = 0; cut < 12; cut++) {
            for (int i = 0; i < 2 + cut; i++) {
                sender.send(message(1000));
                world.run(10);
            }
            MemoryTransport used = peer.path().transport().equals("one") ? world.one : world.two;
            used.faults().unplug();
            assertInTime(world.until(sender.send(message(1000))::isDone));
            used.faults().plugIn();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {3000, 3030, 3060, 3090})
    void aCutThatSwallowsALoneMessageOnEachOfManyConnectionsIsFoundByAll(int idleMillis) {
        world.connect("transports=two,one");
        IntStream.range(1, 40).forEach(i -> world.connectAgain());
        world.idle(idleMillis);
        world.two.faults().unplug();
        world.atServer.opened.forEach(accepted -> accepted.send(message(1)));
        assertInTime(world.until(() -> world.atClient.messages.size() == 40));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aListenersMessageArrivesWheneverTheCutComesAlthoughTheNextBestPathIsDead(int messagesBefore) {
        world.serve(ALL);
        world.three.faults().unplug();
        for (int quiet = 30; quiet < 600; quiet += 30) {
            Connection peer = world.connect(ALL);
            world.run(quiet);
            for (int i = 0; i < messagesBefore; i++) {
                world.await(world.accepted().send(message(1)));
                world.run(30);
            }
            world.run(2 * quiet % 330);
            world.two.faults().unplug();
            assertDelivered(world.accepted());
            world.two.faults().plugIn();
            world.await(peer.close());
        }
    }

    @Test
    void aPauseMovesNothingAlthoughTheNextBestPathIsDead() {
        world.serve(ALL);
        world.three.faults().unplug();
        Connection peer = world.connect(ALL);
        for (int millis = 300; millis < 1600; millis += 111) {
            world.stopped.add(world.server);
            CompletableFuture<Void> sent = peer.send(message(1));
            world.run(millis);
            world.stopped.clear();
            world.await(sent);
            world.run(300);
        }
        assertEquals(0, peer.counters().failovers());
    }

    @Test
    void aCrowdedListenerIsNotProbedAndReportsACutOverAnotherWire() {
        world.serve(ALL);
        IntStream.range(0, CROWD).forEach(i -> world.connect(ALL));
        Connection opener = world.accepted();
        world.connectAgain();
        world.idle(2500);
        assertEquals(2 * CROWD, world.one.faults().openLinks(), "one link for each peer");
        long carried = world.one.faults().bytesCarried() + world.two.faults().bytesCarried();
        world.idle(1500);
        assertEquals(
                carried, world.one.faults().bytesCarried() + world.two.faults().bytesCarried());

        // The link ends with the connection that opened it, and comes back for the other.
        world.await(opener.close());
        world.idle(2100);
        assertEquals(2 * CROWD, world.one.faults().openLinks());

        world.two.faults().unplug();
        assertDelivered(world.accepted());
        assertDelivered(world.atServer.opened.get(0));
    }

    @Test
    void aDiallerWithMorePeersThanItCanProbeHearsOfACutToo() {
        world.client = world.node(ALL);
        for (int i = 0; i < CROWD; i++) {
            world.node(ALL).listen("one://" + i, world.atServer);
            world.await(world.client.connect("one://" + i, world.atClient));
        }
        world.idle(3500);

        world.two.faults().unplug();
        world.atServer.opened.forEach(accepted -> accepted.send(message(1)));

        assertInTime(world.until(() -> world.atClient.messages.size() == CROWD));
    }
}
