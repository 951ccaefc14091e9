package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.NoPathException;
import dev.weft.Node;
import dev.weft.testkit.Faults.Cut;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PathsTest {
    private static final String BOTH = "transports=two,one";

    @RegisterExtension
    final World world = new World();

    @Test
    void theFirstLinkIsLeftForTheConfiguredFavourite() {
        ConnectionPath path = world.connect(BOTH).path();
        assertEquals("two", path.transport());
        assertEquals("two", world.accepted().path().transport());
        assertEquals(path.reason(), world.accepted().path().reason());
        assertTrue(path.reason().contains("configured order"), path.reason());
    }

    @Test
    void aBlackHoleCostsUnder300MillisecondsAndIsNamed() {
        world.serve(BOTH);
        world.two.faults().unplug();
        CompletableFuture<Connection> connect = world.node(BOTH).connect(World.URI, world.atClient);
        assertTrue(world.until(connect::isDone) < 300);
        ConnectionPath path = connect.join().path();
        assertEquals("one", path.transport());
        assertTrue(path.reason().matches("fallback, because two .* failed: no answer.*"), path.reason());
    }

    @Test
    void aTransportThatIsLeftOutOpensButNeverCarries() {
        world.serve("transports=two");
        assertEquals("two", world.connect(BOTH).path().transport());
        NoPathException none = (NoPathException) world.failure(
                world.node().connect(World.URI, world.atClient), ErrorCode.NO_PATH, "no path to one://server");
        assertEquals(
                Set.of("one not-offered", "one excluded-by-peer", "two disabled"),
                none.paths().stream()
                        .map(path -> path.transport() + " " + path.code())
                        .collect(Collectors.toSet()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "server:7000", "one://a b", "uno://server", "weft:AAAA", "one:///"})
    void aMalformedPeerIsABadAddress(String peer) {
        world.failure(world.node().connect(peer, world.atClient), ErrorCode.BAD_ADDRESS, "");
    }

    @Test
    void connectionsGoToTheWorkersInTurnAndFailOverThere() {
        world.serve("workers=3");
        world.client = world.node();
        List<Connection> peers =
                IntStream.range(0, 6).mapToObj(i -> world.connectAgain()).toList();
        assertEquals(
                List.of(2L, 2L, 2L),
                List.copyOf(world.atServer.opened.stream()
                        .collect(Collectors.groupingBy(Connection::worker, Collectors.counting()))
                        .values()));
        world.one.faults().cutAll(Cut.LOUD);
        peers.forEach(peer -> world.await(peer.send(message(1))));
        assertEquals(6, world.atServer.opened.size());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStreamFlowsWithinASecondOfASilentCutAndMovesBackLater(boolean fromDialler) {
        Connection peer = world.connect(BOTH);
        Connection sender = fromDialler ? peer : world.accepted();
        Recorder receiver = fromDialler ? world.atServer : world.atClient;
        for (int i = 0; i < 150; i++) {
            if (i == 50) {
                world.two.faults().unplug();
            }
            sender.send(message(i));
            world.run(10);
        }
        assertEquals(150, receiver.messages.size());
        IntStream.range(0, 150).forEach(size -> assertArrayEquals(message(size), receiver.messages.get(size)));
        world.two.faults().plugIn();
        world.until(() -> world.atClient.events.size() == 2);
        assertEquals(List.of("two>one", "one>two"), world.atClient.events);
        assertEquals(world.atClient.events, world.atServer.events);
        assertEquals(2, peer.counters().failovers());
    }

    @Test
    void aCutInTheMiddleOfALoneReplyIsNoticedWithinASecond() {
        Connection peer = world.connect(BOTH);
        world.atServer.alsoOnMessage = (from, request) -> {
            world.two.faults().cutAfter(1000, Cut.SILENT);
            from.send(message(5000));
        };
        world.run(3000);
        peer.send(message(1));
        long millis = world.until(() -> !world.atClient.messages.isEmpty());
        assertTrue(millis < 1000, millis + " ms");
        assertArrayEquals(message(5000), world.atClient.messages.get(0));
        assertEquals(1, peer.counters().failovers());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aClosingNodeHasTwoSecondsFromTheLossOfALinkThatWasLongSilent(boolean peerAnswers) {
        Connection peer = world.connect();
        world.stopped.add(world.server);
        CompletableFuture<Void> sent = peer.send(message(1));
        // On the worker, close returns without waiting.
        peer.worker().execute(world.client::close);
        world.run(3000);
        world.one.faults().cutAll(Cut.LOUD);
        world.run(1000);
        if (peerAnswers) {
            world.stopped.clear();
            world.await(sent);
            assertEquals(1, world.atServer.messages.size());
        } else {
            assertEquals(1000.0, (double) world.until(sent::isDone), 75.0);
            world.failure(sent, ErrorCode.CLOSED, "had no link");
        }
    }

    @Test
    void aFlappingPathIsTrustedLessEachTime() {
        Connection peer = world.connect(BOTH);
        List<Long> absences = new ArrayList<>();
        for (int flap = 0; flap < 4; flap++) {
            world.two.faults().unplug();
            world.await(peer.send(message(1)));
            world.two.faults().plugIn();
            absences.add(world.until(() -> peer.path().transport().equals("two")));
        }
        assertTrue(absences.get(0) < 2000 && absences.get(3) > 8000, absences.toString());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3000, 9000})
    void aPauseJustUnderThePeerTimeoutIsSurvivedOnEitherSide(int idleMillis) {
        Connection peer = world.connect();
        for (Node paused : List.of(world.server, world.client)) {
            world.run(idleMillis);
            world.stopped.add(paused);
            world.run(29_500);
            world.stopped.clear();
            world.await(peer.send(message(1)));
        }
        assertFalse(world.accepted().closed().isDone());
    }

    @Test
    void aStallOfBothSidesIsNobodysSilence() {
        Connection peer = world.connect("peer-timeout=1s");
        world.one.faults().unplug();
        CompletableFuture<Void> sent = peer.send(message(1));
        world.run(100);
        world.stopped.addAll(List.of(world.server, world.client));
        world.run(60_000);
        world.one.faults().plugIn();
        world.stopped.clear();
        world.await(sent);
        world.await(peer.close());
    }

    @Test
    void aSilentPeerTimesOutByName() {
        Connection peer = world.connect("peer-timeout=3s");
        world.one.faults().unplug();
        CompletableFuture<Void> sent = peer.send(message(1));
        assertEquals(3000.0, (double) world.until(sent::isDone), 75.0);
        world.failure(sent, ErrorCode.PEER_TIMEOUT, world.server.id().toString());
        world.failure(
                world.accepted().closed(),
                ErrorCode.PEER_TIMEOUT,
                world.client.id().toString());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 4000, 9000})
    void anIdleConnectionNoticesALossAtMostAThirdLater(int idleMillis) {
        Connection peer = world.connect();
        world.run(idleMillis);
        world.one.faults().unplug();
        long millis = world.until(
                () -> peer.closed().isDone() && world.accepted().closed().isDone());
        assertTrue(millis >= 30_000 && millis <= 40_100, millis + " ms");
    }

    @Test
    void heartbeatsFollowTheShorterTimeoutAndCostLittle() {
        world.serve("peer-timeout=3s");
        Connection peer = world.connect();
        long before = world.one.faults().bytesCarried();
        world.run(60_000);
        long exchanges = (world.one.faults().bytesCarried() - before) / 48;
        assertTrue(exchanges >= 60 && exchanges < 80, exchanges + " heartbeats in 60 s");
        assertEquals(0, peer.counters().failovers());
        assertFalse(world.accepted().closed().isDone());
    }

    @Test
    void aRestartedPeerIsNamedAsSuch() {
        Listener listener = world.serve();
        Connection peer = world.connect();
        listener.close();
        world.node().listen(World.URI, world.atServer);
        world.one.faults().cutAll(Cut.LOUD);
        world.failure(peer.closed(), ErrorCode.PEER_RESTARTED, "restarted");
        world.failure(
                world.client.connect(listener.address().toString(), world.atClient),
                ErrorCode.NO_PATH,
                "instead of node " + world.server.id());
    }

    @Test
    void theFlightRecorderSeesPathsChosenLostAndChanged(@TempDir Path folder) throws IOException {
        Path file = Files.createTempFile(folder, "paths", ".jfr");
        try (Recording recording = new Recording()) {
            List.of("Chosen", "Lost", "Changed").forEach(kind -> recording.enable("dev.weft.Path" + kind));
            recording.start();
            Connection peer = world.connect(BOTH);
            world.two.faults().unplug();
            world.await(peer.send(message(1)));
            recording.dump(file);
        }
        assertEquals(
                List.of("dev.weft.PathChosen two", "dev.weft.PathLost two", "dev.weft.PathChanged one"),
                RecordingFile.readAllEvents(file).stream()
                        .filter(event -> event.hasField("peer")
                                && event.getString("peer")
                                        .equals(world.server.id().toString()))
                        .map(event -> event.getEventType().getName() + " " + event.getString("transport"))
                        .toList());
    }
}
