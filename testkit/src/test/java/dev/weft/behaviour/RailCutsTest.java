package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.testkit.SoftRdma;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a lost lane costs, and what must not be taken for one. Times are those of the virtual clock. */
class RailCutsTest extends RailsFixture {
    private static final int CUTS = Integer.getInteger("rail.cuts", 12);

    @ParameterizedTest
    @CsvSource({
        // The cable, the directions that still pass, and the direction of the traffic.
        "0, none, up", "0, none, down", "1, none, up", "1, none, down",
        "0, up, up", "0, down, up", "1, up, up", "1, down, up"
    })
    void aCutLanePausesTransfersBrieflyAndIsTakenBack(int index, String passing, String traffic) {
        connect();
        Bulk bulk = traffic.equals("up") ? upload() : download();
        awaitLanes(2);
        world.run(300);
        cables.get(index).passesToListener = passing.equals("up");
        cables.get(index).passesToDialler = passing.equals("down");
        // The simulation takes a millisecond for each step of a handshake, and ten for a message.
        assertAtMost(110, longestPause(bulk, 400));
        assertEquals(List.of("eth" + (1 - index)), devicesOf(peer));
        assertAtLeast(0.95 * RATE, rateOf(bulk));
        assertEquals(1 - index, peer.counters().failovers());
        assertEquals(List.of(), world.atClient.linkEvents);

        cables.get(index).plugIn();
        assertAtMost(2500, awaitLanes(2));
        bulk.finish(world);
    }

    @ParameterizedTest
    @CsvSource({"MESSAGES, false", "CALLS, false", "GETS, false", "PUTS, false", "GETS, true", "PUTS, true"})
    void nothingIsLostOrRepeatedWhereverALaneIsCut(Bulk.Kind kind, boolean hasRemoteMemory) {
        cables = new Cables(3, RATE / 2);
        rdma = hasRemoteMemory ? new SoftRdma(cables) : null;
        cables.get(2).bytesPerSecond = RATE / 5;
        connect();
        Bulk up = upload(kind, 70_001, 12);
        Bulk down = new Bulk(world.accepted(), peer, world.atClient, kind, 300_001, 2);
        Random random = new Random(Long.getLong("rail.seed", 1) + kind.name().hashCode());
        for (int i = 0; i < CUTS; i++) {
            world.until(() -> devicesOf(peer).size() > 1 || !up.faults.isEmpty());
            List<String> used = devicesOf(peer);
            Cable cable = cables.get(used.get(i % 2).charAt(3) - '0');
            // Short distances hit the headers and the attaching of the rail that has just joined.
            cable.cutAfter(random.nextInt(i % 3 == 0 ? 200 : 400_000), i % 4 < 2 ? cable::unplug : cable::breakLinks);
            world.until(() -> !cable.isCutPending() || !up.faults.isEmpty());
            // Some outages end before they are noticed, and then late pieces meet their repeats.
            world.run(random.nextInt(150));
            cable.plugIn();
            if (i % 3 == 2) {
                // Long enough for a rail to count as stable, so that the next is not held back.
                awaitLanes(3);
                world.run(2100);
            }
        }
        up.finish(world);
        down.finish(world);
        assertAtLeast(1, peer.counters().failovers());
    }

    @Test
    void cuttingEveryLaneIsSurvivedLikeCuttingTheOnlyOne() {
        connect();
        Bulk bulk = upload();
        awaitLanes(2);
        cables.all.forEach(Cable::unplug);
        world.run(5000);
        cables.get(1).plugIn();
        assertAtMost(2000, longestPause(bulk, 1));
        bulk.finish(world);
    }

    @ParameterizedTest
    @CsvSource({"server, 1", "client, 1", "server, 0.1", "client, 0.1"})
    void aPauseOfEitherEndDropsNothing(String who, double firstShare) {
        cables.get(0).bytesPerSecond = (long) (firstShare * RATE / 2);
        cables.get(1).bytesPerSecond = RATE / 2;
        connect();
        Bulk up = upload();
        Bulk down = download();
        awaitLanes(2);
        List<Cable.End> rail = List.copyOf(cables.get(1).ends);
        Node paused = who.equals("server") ? world.server : world.client;
        // The first pauses come while the first lane still empties the queue that it had when it was alone.
        for (int millis = 20; millis < 1000; millis = millis * 3 / 2) {
            world.stopped.add(paused);
            world.run(millis);
            world.stopped.clear();
            world.run(130);
            assertTrue(cables.get(1).ends.containsAll(rail), "the rail was dropped in a pause of " + millis + " ms");
        }
        up.finish(world);
        down.finish(world);
        assertEquals(0, peer.counters().failovers());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFirstLaneThatIsFullOfSmallMessagesCostsNoRail(boolean isUp) {
        connect();
        Bulk bulk = upload(Bulk.Kind.PUTS, SIZE, 4);
        awaitLanes(2);
        cables.get(0).bytesPerSecond = RATE / 10;
        for (int i = 0; i < 100; i++) {
            (isUp ? peer : world.accepted()).send(new byte[30_000]);
        }
        world.until(() -> (isUp ? world.atServer : world.atClient).messages.size() == 100);
        assertEquals(List.of("eth0", "eth1"), devicesOf(peer));
        assertEquals(1, cables.get(1).dials);
        bulk.finish(world);
    }

    @Test
    void aRailThatAlwaysFailsAfterItsHandshakeIsTriedEverMoreRarely() {
        cables = new Cables(2, RATE / 4);
        cables.get(1).bytesPerLink = 20_000;
        connect();
        Bulk bulk = upload();
        world.run(8000);
        long before = bulk.bytes();
        world.run(8000);
        assertAtLeast(3, cables.get(1).dials);
        assertAtMost(6, cables.get(1).dials);
        assertAtLeast(0.95 * 8 * RATE / 4, bulk.bytes() - before);
        assertEquals(0, peer.counters().failovers());
        bulk.finish(world);
        // Its last link cannot hear that the dialler has closed it.
        cables.get(1).breakLinks();
    }
}
