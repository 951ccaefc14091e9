package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.LaneUse;
import dev.weft.Payload;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a connection has rails, and what they gain. Times and rates are those of the virtual clock. */
class RailsTest extends RailsFixture {
    @ParameterizedTest
    @EnumSource
    void twoCablesCarryTwiceAsMuch(Bulk.Kind kind) {
        connect();
        Bulk bulk = upload(kind, SIZE, 12);
        awaitLanes(2);
        world.run(200);
        // Calls load both directions, so that reports wait behind pieces.
        assertAtLeast((kind == Bulk.Kind.CALLS ? 1.7 : 1.9) * RATE, rateOf(bulk));
        bulk.finish(world);
    }

    @Test
    void cablesThatCouldEachTakeAllThatIsUnderWayShareIt() {
        cables = new Cables(2, 8 * RATE);
        connect();
        Bulk bulk = upload(Bulk.Kind.MESSAGES, 1 << 20, 4);
        awaitLanes(2);
        world.run(200);
        assertAtLeast(1.8 * 8 * RATE, rateOf(bulk));
        bulk.finish(world);
    }

    @Test
    void thePathTheLanesAndTheCountersShowTheRailsUntilTheConnectionIsQuiet() {
        connect();
        Bulk bulk = download();
        awaitLanes(2);
        world.run(500);
        bulk.finish(world);
        world.run(100);
        for (Connection end : List.of(peer, world.accepted())) {
            assertEquals(List.of("eth0", "eth1"), devicesOf(end));
            assertEquals(
                    List.of(true, true),
                    end.lanes().stream().map(LaneUse::isOpen).toList());
            long carried = end.lanes().stream()
                    .mapToLong(lane -> lane.bytesSent() + lane.bytesReceived())
                    .sum();
            assertEquals(carried, end.counters().bytesCarried());
            assertEquals((double) bulk.bytes(), (double) carried, bulk.bytes() / 1000.0);
        }
        assertAtLeast(0.4 * RATE, peer.lanes().get(1).bytesReceived());
        assertEquals(
                peer.lanes().get(1).bytesReceived(),
                world.accepted().lanes().get(1).bytesSent());

        assertAtMost(3100, awaitLanes(1));
        assertEquals(
                List.of(true, false), peer.lanes().stream().map(LaneUse::isOpen).toList());
        assertEquals(0, cables.get(1).ends.size());
        assertEquals(0, peer.counters().failovers());
        assertEquals(List.of(), world.atClient.events);

        Bulk again = upload();
        assertAtMost(200, awaitLanes(2));
        again.finish(world);
    }

    @ParameterizedTest
    @CsvSource({"1, 0.25", "0.25, 1", "1, 0.01"})
    void lanesThatReportTheSameSpeedGetWorkByWhatTheyDeliver(double first, double second) {
        cables.get(0).bytesPerSecond = (long) (first * RATE);
        cables.get(1).bytesPerSecond = (long) (second * RATE);
        connect();
        Bulk bulk = upload();
        awaitLanes(2);
        world.run(500);
        assertAtLeast(0.93 * (first + second) * RATE, rateOf(bulk));
        bulk.finish(world);
    }

    @ParameterizedTest
    @CsvSource({
        // The delays of both cables in milliseconds, the rail's share of the rate, and the messages under way.
        "0, 0, 0.1, 1",
        "0, 0, 0.01, 1",
        "0, 40, 1, 1",
        "0, 40, 1, 8",
        "40, 40, 1, 1",
        "40, 40, 1, 8"
    })
    void aRailNeverCostsSpeed(long firstDelay, long secondDelay, double share, int depth) {
        cables.get(0).delayNanos = firstDelay * 1_000_000;
        cables.get(1).delayNanos = secondDelay * 1_000_000;
        cables.get(1).bytesPerSecond = (long) (share * RATE);
        long[] rates = new long[2];
        for (int lanes = 1; lanes <= 2; lanes++) {
            connect("max-lanes=" + lanes);
            Bulk bulk = upload(Bulk.Kind.MESSAGES, SIZE, depth);
            awaitLanes(lanes);
            world.run(1000);
            rates[lanes - 1] = rateOf(bulk) + rateOf(bulk);
            bulk.finish(world);
            world.await(peer.close());
        }
        assertAtLeast(0.9 * rates[0], rates[1]);
    }

    @ParameterizedTest
    @CsvSource({"server, 2", "client, 2", "server, 1", "client, 1"})
    void pacingKeepsTheCablesBusyWhenAnEndSeldomGetsAProcessor(String who, int count) {
        cables = new Cables(count, RATE / 2);
        connect();
        Bulk bulk = upload(Bulk.Kind.PUTS, SIZE, 16);
        awaitLanes(count);
        long before = 0;
        for (int round = 0; round < 100; round++) {
            before = round == 50 ? bulk.bytes() : before;
            // Small messages make even a single lane paced.
            peer.send(new byte[1]);
            world.stopped.add(who.equals("server") ? world.server : world.client);
            world.run(28);
            world.stopped.clear();
            world.run(2);
        }
        assertAtLeast(0.9 * count * RATE / 2, (bulk.bytes() - before) * 2 / 3);
        bulk.finish(world);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void windowsFollowARouteThatGetsLonger(boolean isBothWays) {
        cables = new Cables(2, RATE / 2);
        connect();
        Bulk up = upload(Bulk.Kind.PUTS, SIZE, 16);
        List<Bulk> all = isBothWays ? List.of(up, download()) : List.of(up);
        awaitLanes(2);
        world.run(500);
        cables.all.forEach(cable -> cable.delayNanos = 15_000_000);
        world.run(1500);
        assertAtLeast((isBothWays ? 1.25 : 1.5) * RATE / 2, rateOf(up));
        all.forEach(bulk -> bulk.finish(world));
    }

    @Test
    void aPacedConnectionIsNotCrowdedOutByOneThatFillsTheCable() {
        connect();
        Bulk paced = upload(Bulk.Kind.PUTS, SIZE, 16);
        awaitLanes(2);
        world.run(500);
        Connection first = peer;
        connect("max-lanes=1");
        Bulk greedy = upload(Bulk.Kind.PUTS, SIZE, 16);
        world.run(2000);
        long before = first.lanes().get(0).bytesSent();
        world.run(1000);
        assertAtLeast(0.25 * RATE, first.lanes().get(0).bytesSent() - before);
        greedy.finish(world);
        paced.finish(world);
        world.await(first.close());
    }

    @ParameterizedTest
    @CsvSource({"4, 4, 4, 3", "1, 4, 1, 0", "2, 4, 2, 1", "4, 1, 1, 1", "4, 2, 2, 2"})
    void theLowerMaxLanesHoldsAndIsNotTriedAgain(int atDialler, int atListener, int lanes, int dials) {
        cables = new Cables(5, RATE / 4);
        serve(Cables.EVERYWHERE, "max-lanes=" + atListener);
        connect("max-lanes=" + atDialler);
        Bulk bulk = upload();
        world.run(3000);
        assertEquals(lanes, devicesOf(peer).size());
        assertEquals(
                1 + dials, cables.all.stream().mapToInt(cable -> cable.dials).sum());
        bulk.finish(world);
    }

    @ParameterizedTest
    @ValueSource(strings = {"slow", "tunnel", "bound address", "interfaces"})
    void aCableThatMayNotBeARailIsNeverDialled(String why) {
        cables.get(1).reportedBytesPerSecond = why.equals("slow") ? RATE * 4 / 10 : RATE;
        cables.get(1).isTunnel = why.equals("tunnel");
        serve(why.equals("bound address") ? Cables.FIRST_ONLY : Cables.EVERYWHERE);
        connect(why.equals("interfaces") ? "interfaces=eth0" : "max-lanes=4");
        Bulk bulk = upload();
        world.run(700);
        bulk.finish(world);
        assertEquals(0, cables.get(1).dials);
    }

    @Test
    void smallMessagesAndATrickleOfLargeOnesKeepOneLane() {
        connect();
        for (int i = 0; i < 200; i++) {
            peer.send(new byte[32 << 10]);
            world.run(2);
        }
        for (int i = 0; i < 40; i++) {
            peer.send(new byte[100_000]);
            world.run(250);
        }
        assertEquals(240, world.atServer.messages.size());
        assertEquals(0, cables.get(1).dials);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aSmallCallPassesLargeReplies(int count) {
        cables = new Cables(count, RATE);
        connect();
        Bulk bulk = upload(Bulk.Kind.GETS, 1 << 20, 3);
        long longest = 0;
        for (int i = 0; i < 200; i++) {
            CompletableFuture<Payload> reply = peer.call(new byte[64], Duration.ofSeconds(9));
            long millis = world.until(reply::isDone);
            reply.join().close();
            longest = i < 50 ? 0 : Math.max(longest, millis);
        }
        // A full socket would take 50 ms.
        assertAtMost(7, longest);
        assertAtLeast(0.9 * count * RATE, rateOf(bulk));
        bulk.finish(world);
    }

    @Test
    void aReceiverThatIsShortOfMemoryAndPausesGetsEverything() {
        serve(Cables.EVERYWHERE, "max-buffered-bytes=2MiB", "max-message-size=256KiB");
        connect();
        Bulk bulk = upload(Bulk.Kind.MESSAGES, SIZE, 16);
        awaitLanes(2);
        for (int millis = 10; millis < 400; millis += 70) {
            world.accepted().pause();
            world.run(millis);
            world.accepted().resume();
            world.run(100);
        }
        bulk.finish(world);
    }

    @Test
    void closingDeliversWhatIsOnTheRails() {
        connect();
        Bulk bulk = upload();
        awaitLanes(2);
        bulk.finish(world);
        world.atServer.alsoOnMessage = (from, message) -> {};
        for (int i = 0; i < 10; i++) {
            peer.send(World.message(SIZE + i));
            world.accepted().send(World.message(SIZE + i));
        }
        assertAtMost(100, world.until(peer.close()::isDone));
        for (Recorder end : List.of(world.atServer, world.atClient)) {
            world.until(() -> end.events.contains("closed"));
            assertEquals(10, end.messages.size());
            assertEquals(ByteBuffer.wrap(World.message(SIZE + 9)), ByteBuffer.wrap(end.messages.get(9)));
        }
    }

    @ParameterizedTest
    @CsvSource({"8, out of turn", "17, out of turn", "5, out of turn", "10, seen more bytes"})
    void aFrameThatBreaksTheRulesOfARailFailsTheConnection(byte type, String text) {
        connect();
        Bulk bulk = download();
        awaitLanes(2);
        world.run(100);
        bulk.finish(world);
        cables.get(1).ends.get(0).write(ByteBuffer.allocate(48).put(0, type).putInt(20, -1));
        world.failure(world.accepted().closed(), ErrorCode.PROTOCOL, text);
        world.failure(peer.closed(), ErrorCode.PEER_ABORTED, text);
        connect();
    }

    @Test
    void abortingGivesLentBuffersBackOnlyWhenNoRailReadsThem() {
        connect();
        Bulk bulk = upload();
        awaitLanes(2);
        world.run(100);
        peer.abort("enough");
        world.failure(world.accepted().closed(), ErrorCode.PEER_ABORTED, "enough");
        world.until(() -> bulk.faults.size() == 8);
        assertTrue(bulk.faults.stream().allMatch(fault -> fault.contains("enough")), bulk.faults::toString);
        connect();
    }
}
