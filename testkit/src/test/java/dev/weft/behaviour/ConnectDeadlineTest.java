package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Node;
import dev.weft.PathReport;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code connect-timeout} runs on real time from the call, whatever the worker does meanwhile. */
class ConnectDeadlineTest {
    private static final String BOTH = "transports=two,one";
    private static final int TIMEOUT_MILLIS = 10_000;

    @RegisterExtension
    final World world = new World();

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 50})
    void aStallDoesNotExtendAConnectAndIsNamed(int millisBeforeStall) {
        world.serve();
        world.one.faults().unplug();
        Node client = world.node();
        CompletableFuture<Connection> connect = client.connect(World.URI, world.atClient);
        world.run(millisBeforeStall);
        stall(client, 6000);
        assertEquals(TIMEOUT_MILLIS, millisBeforeStall + 6000 + world.until(connect::isDone));
        world.failure(connect, ErrorCode.NO_PATH, "no answer within");
        world.failure(connect, ErrorCode.NO_PATH, "this node spent the rest stalled");
    }

    @Test
    void aSilentPeerAloneIsBlamedIfTheWorkerRan() {
        world.serve();
        world.one.faults().unplug();
        CompletableFuture<Connection> connect = world.node().connect(World.URI, world.atClient);
        assertEquals(TIMEOUT_MILLIS, world.until(connect::isDone));
        String message = world.failure(connect, ErrorCode.NO_PATH, "no answer").getMessage();
        assertFalse(message.contains("stalled"), message);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void bothCallsEndOnTimeWhereverThePeerStopsAndTheWorkerStalls(boolean reach) {
        world.serve(BOTH);
        Node client = world.node(BOTH);
        int steps = 0;
        for (; ; steps++) {
            CompletableFuture<?> call = reach ? client.reach(World.URI) : client.connect(World.URI, world.atClient);
            world.run(steps);
            if (call.isDone()) {
                call.join();
                break;
            }
            world.stopped.add(world.server);
            stall(client, 9000);
            long millis = steps + 9000 + world.until(call::isDone);
            assertTrue(millis <= TIMEOUT_MILLIS, millis + " ms with a stall after " + steps);
            world.stopped.clear();
            world.run(100);
        }
        assertTrue(steps > 3, steps + " steps");
    }

    @Test
    void aSurveyThatRunsOutOfTimeStillReportsEveryPath() {
        world.serve(BOTH);
        world.two.faults().unplug();
        Node client = world.node(BOTH);
        CompletableFuture<List<PathReport>> reach = client.reach(World.URI);
        world.run(100);
        stall(client, 9400);
        assertEquals(500, world.until(reach::isDone));
        assertEquals(
                List.of("two UNREACHABLE no-answer", "one CONFIRMED ", "- UNREACHABLE local-delay"),
                reach.join().stream()
                        .map(path -> path.transport() + " " + path.verdict() + " " + path.code())
                        .toList());
    }

    @Test
    void afterAStallAPathThatAnswersIsTakenInTime() {
        world.serve(BOTH, "path-timeout=4s");
        world.two.faults().unplug();
        Node client = world.node(BOTH, "path-timeout=4s");
        CompletableFuture<Connection> connect = client.connect(World.URI, world.atClient);
        world.run(100);
        stall(client, 9000);
        assertEquals("one", world.await(connect).path().transport());
    }

    @Test
    void aBurstToASilentPeerDoesNotHoldUpAnotherConnect() {
        world.serve(BOTH);
        world.two.faults().unplug();
        Node client = world.node();
        List<CompletableFuture<Connection>> silent = Stream.generate(
                        () -> client.connect("two://nobody", world.atClient))
                .limit(500)
                .toList();
        CompletableFuture<Connection> healthy = client.connect(World.URI, world.atClient);
        long millis = world.until(healthy::isDone);
        assertEquals("one", healthy.join().path().transport());
        assertTrue(millis < 100, millis + " ms");
        assertEquals(TIMEOUT_MILLIS, millis + world.until(() -> silent.stream().allMatch(CompletableFuture::isDone)));
    }

    @Test
    void theFirstOfABurstFinishBeforeTheLastBegin() {
        world.serve();
        Node client = world.node();
        List<CompletableFuture<Connection>> burst = Stream.generate(() -> client.connect(World.URI, world.atClient))
                .limit(1000)
                .toList();
        world.await(burst.get(0));
        int links = world.one.faults().openLinks() / 2;
        assertTrue(links < 250, links + " links");
        burst.forEach(world::await);
    }

    @Test
    void closingTheNodeEndsConnectsThatWaitTheirTurn() {
        world.serve();
        world.one.faults().unplug();
        Node client = world.node();
        List<CompletableFuture<Connection>> burst = Stream.generate(() -> client.connect(World.URI, world.atClient))
                .limit(200)
                .toList();
        world.run(2);
        client.workers().get(0).execute(client::close);
        burst.forEach(connect -> world.failure(connect, ErrorCode.CLOSED, "closed"));
    }

    private void stall(Node node, long millis) {
        world.stopped.add(node);
        world.run(millis);
        world.stopped.remove(node);
    }
}
