package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.Worker;
import dev.weft.testkit.Faults.Cut;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What happens at the address that was dialled does not end a connection whose peer can still be reached. */
class FalseDeathTest {
    private static final String BOTH = "transports=two,one";
    private static final int PREAMBLE_SIZE = 8;
    private static final byte WELCOME = 2;

    @RegisterExtension
    final World world = new World();

    @ParameterizedTest
    @CsvSource({"60, 0", "60, 100", "200, 0", "200, 100"})
    void aSlowPathIsWaitedForAlthoughTheFirstAddressRefuses(int roundTripMillis, int idleRoundTrips) {
        world.one.asCable();
        world.two.asCable();
        Listener listener = world.serve(BOTH);
        world.stopped.add(world.server);
        Connection peer = awaitSlowly(world.node(BOTH).connect(World.URI, world.atClient), roundTripMillis);
        assertEquals("two", peer.path().transport());
        IntStream.range(0, idleRoundTrips).forEach(i -> roundTrip(roundTripMillis));
        listener.close();
        roundTrip(roundTripMillis);

        world.two.faults().cutAll(Cut.RESET);

        awaitSlowly(peer.send(message(1)), roundTripMillis);
    }

    private <T> T awaitSlowly(CompletableFuture<T> future, int roundTripMillis) {
        for (int i = 0; i < 100 && !future.isDone(); i++) {
            roundTrip(roundTripMillis);
        }
        assertTrue(future.isDone());
        return future.join();
    }

    /** A server that looks this seldom is as late with each answer as one that is far away. */
    private void roundTrip(int millis) {
        world.run(millis);
        IntStream.range(0, 5).forEach(pass -> world.server.workers().forEach(Worker::poll));
    }

    @ParameterizedTest
    @EnumSource(names = {"LOUD", "RESET"})
    void anotherNodeAtTheFirstAddressDoesNotEndASessionOnAnotherPath(Cut cut) {
        Connection peer = connectAndGiveTheAddressToAnother();
        world.two.faults().cutAll(cut).unplug();
        world.run(cut == Cut.LOUD ? 10_000 : 500);
        world.two.faults().plugIn();
        world.await(peer.send(message(1)));
    }

    @Test
    void itDoesOnceAListenerThatSawTheResetWouldHaveGivenUp() {
        Connection peer = connectAndGiveTheAddressToAnother();
        world.two.faults().cutAll(Cut.RESET).unplug();
        assertTrue(world.until(peer.closed()::isDone) < 2500);
        world.failure(peer.closed(), ErrorCode.PEER_RESTARTED, "restarted");
    }

    private Connection connectAndGiveTheAddressToAnother() {
        Listener listener = world.serve(BOTH);
        Connection peer = world.connect(BOTH);
        listener.close();
        world.node(BOTH).listen(World.URI, world.atServer);
        return peer;
    }

    @Test
    void aBalancerOverManyServersGetsMoreTries() {
        Listener listener = world.serve();
        Connection peer = world.connect();
        List<Node> siblings = IntStream.range(0, 20).mapToObj(i -> world.node()).toList();
        AtomicBoolean answered = new AtomicBoolean();
        world.one.faults().cutAll(Cut.LOUD).tap(bytes -> answered.compareAndSet(false, isWelcome(bytes)));

        for (int dial = 0; dial < 100; dial++) {
            listener.close();
            listener = siblings.get(dial % siblings.size()).listen(World.URI, world.atServer);
            world.until(() -> answered.getAndSet(false) || peer.closed().isDone());
            assertFalse(peer.closed().isDone(), "after " + dial + " dials");
        }

        listener.close();
        world.server.listen(World.URI, world.atServer);
        world.await(peer.send(message(1)));
    }

    @Test
    void aPathThatAnswersIsTakenBeforeTheListenerGivesUpHoweverLongThePathTimeout() {
        Connection peer = world.connect(BOTH, "path-timeout=4s");
        world.two.faults().cutAll(Cut.RESET).unplug();
        world.await(peer.send(message(1)));
    }

    private static boolean isWelcome(byte[] write) {
        return write.length > PREAMBLE_SIZE && write[0] == 'W' && write[PREAMBLE_SIZE] == WELCOME;
    }
}
