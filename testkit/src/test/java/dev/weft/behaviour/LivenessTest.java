package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.testkit.Faults.Cut;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Silence proves nothing, and evidence counts at once. */
class LivenessTest {
    private static final String BOTH = "transports=two,one";

    @RegisterExtension
    final World world = new World();

    @ParameterizedTest
    @ValueSource(ints = {350, 700, 1500, 5000})
    void aPauseOfThePeerMovesNothingAndIsReported(int millis) {
        Connection peer = world.connect(BOTH);
        for (int pause = 0; pause < 8; pause++) {
            world.stopped.add(world.server);
            CompletableFuture<Void> sent = peer.send(message(1));
            world.run(millis + 7 * pause);
            world.stopped.clear();
            world.await(sent);
            world.run(500);
        }
        assertEquals(0, peer.counters().failovers());
        assertEquals(List.of("down: no answer for N ms", "up"), world.atClient.linkEvents.subList(0, 2));
        assertEquals(List.of(), world.atServer.linkEvents);
    }

    @Test
    void bothEndsHearThatTheLinkIsLostAndBack() {
        Connection peer = world.connect();
        world.one.faults().cutAll(Cut.LOUD).unplug();
        world.run(5000);
        world.one.faults().plugIn();
        world.await(peer.send(message(1)));
        assertEquals(List.of("down: the link was cut", "up"), world.atClient.linkEvents);
        assertEquals(world.atClient.linkEvents, world.atServer.linkEvents);
    }

    @Test
    void aResetAndARefusalEndBothSidesWithoutWaitingForSilentPaths() {
        Listener listener = world.serve(BOTH);
        world.two.faults().unplug();
        Connection peer = world.connect(BOTH);
        listener.close();
        world.one.faults().cutAll(Cut.RESET);
        long atDialler = world.until(peer.closed()::isDone);
        assertTrue(atDialler < 100, atDialler + " ms");
        assertTrue(atDialler + world.until(world.accepted().closed()::isDone) < 2000);
        world.failure(peer.closed(), ErrorCode.PEER_GONE, "the peer is gone");
        world.failure(world.accepted().closed(), ErrorCode.PEER_GONE, "the peer is gone");
    }

    @Test
    void aPausedConnectionGetsWhatItAcknowledgedBeforeItHearsThatThePeerIsGone() {
        Listener listener = world.serve();
        Connection peer = world.connect();
        world.accepted().pause();
        peer.send(message(10));
        world.await(peer.send(message(100_000)));
        listener.close();
        world.one.faults().cutAll(Cut.RESET);
        world.failure(world.accepted().send(message(1)), ErrorCode.PEER_GONE, "the peer is gone");
        world.run(60_000);
        assertEquals(List.of(), world.atServer.events);

        world.accepted().resume();
        world.failure(world.accepted().closed(), ErrorCode.PEER_GONE, "the peer is gone");
        assertEquals(2, world.atServer.messages.size());
    }

    @Test
    void aRefusalAloneIsNoEvidence() {
        Listener listener = world.serve();
        Connection peer = world.connect();
        listener.close();
        world.one.faults().cutAll(Cut.LOUD);
        world.failure(peer.closed(), ErrorCode.PEER_TIMEOUT, "peer-timeout");
    }

    @Test
    void aClosedListenersConnectionResumesOverAnotherTransport() {
        Listener listener = world.serve(BOTH);
        Connection peer = world.connect(BOTH);
        listener.close();
        world.two.faults().cutAll(Cut.RESET);
        world.await(peer.send(message(1)));
        world.failure(
                world.client.connect(listener.address().toString(), world.atClient), ErrorCode.REFUSED, "closing");

        world.await(peer.close());
        world.run(10);
        world.failure(world.client.connect(listener.address().toString(), world.atClient), ErrorCode.NO_PATH, "");
    }

    @Test
    void aFailoverThatIsItselfCutIsNotTakenForTheDiallersEnd() {
        Connection peer = world.connect(BOTH);
        world.two.faults().dropLargerThan(1000);
        CompletableFuture<Void> sent = peer.send(message(5000));
        world.until(() -> world.one.faults().openLinks() == 2);
        world.run(20);
        world.one.faults().unplug();
        world.run(200);
        world.stopped.add(world.client);
        world.run(5000);
        assertFalse(world.accepted().closed().isDone());
        world.one.faults().plugIn();
        world.stopped.clear();
        world.await(sent);
        world.two.faults().dropLargerThan(Integer.MAX_VALUE);
        // The listener's ends of the links that were cut while they opened.
        world.run(10_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void pathsThatDropLargeFramesAreTriedLast(boolean fromDialler) {
        List.of(world.one, world.two, world.three).forEach(network -> network.asCable());
        Connection peer = world.connect("transports=one,two,three");
        world.one.faults().dropLargerThan(1000);
        world.two.faults().dropLargerThan(1000);
        CompletableFuture<Void> sent = (fromDialler ? peer : world.accepted()).send(message(5000));
        long millis = world.until(sent::isDone);
        assertTrue(millis < 2000, millis + " ms");
        assertEquals("three", peer.path().transport());
    }

    @Test
    void probesCostTheSameForManyConnectionsAndStopAtACrowdedListener() {
        world.one.asCable();
        world.connect();
        IntStream.range(1, 100).forEach(i -> world.connectAgain());
        assertTrue(exchangesInFourSeconds() <= 4 * 8 * 2 + 4);

        IntStream.range(0, 65).forEach(i -> world.connect());
        world.atClient.opened.forEach(peer -> peer.send(message(1)));
        world.idle(2000);
        assertEquals(0, exchangesInFourSeconds());
    }

    private long exchangesInFourSeconds() {
        world.run(500);
        long before = world.one.faults().bytesCarried();
        world.idle(4000);
        return (world.one.faults().bytesCarried() - before) / 48;
    }
}
