package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.weft.Access;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Region;
import dev.weft.testkit.SoftRdma;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gets and puts on links that reach memory by themselves. Times are those of the virtual clock. */
class DirectMemoryTest extends RailsFixture {
    private static final int LARGE = 3 << 20;

    @BeforeEach
    void giveLinksRemoteMemory() {
        rdma = new SoftRdma(cables);
    }

    private static ByteBuffer bytes(int size) {
        return ByteBuffer.allocateDirect(size).put(0, message(size));
    }

    private Region share(ByteBuffer memory, Access access) {
        Region region = world.accepted().share(memory, access);
        world.run(5);
        return region;
    }

    @ParameterizedTest
    @CsvSource({"GETS, true, 1", "PUTS, false, 1", "GETS, false, 0.25", "PUTS, true, 0.25"})
    void bulkSpreadsOverRailsByTheirRealSpeed(Bulk.Kind kind, boolean byDialler, double secondShare) {
        cables.get(1).bytesPerSecond = (long) (secondShare * RATE);
        connect();
        Bulk bulk = byDialler
                ? upload(kind, 1 << 20, 4)
                : new Bulk(world.accepted(), peer, world.atClient, kind, 1 << 20, 4);
        assertAtMost(1500, awaitLanes(2));
        world.run(500);
        long before = rdma.moved;
        world.run(2000);
        assertAtLeast(0.9 * 2 * (1 + secondShare) * RATE, rdma.moved - before);
        bulk.finish(world);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aLatePutOnACutLaneNeverOverwritesNewerBytes(int index) {
        connect();
        Bulk bulk = upload(Bulk.Kind.PUTS, SIZE, 4);
        awaitLanes(2);
        bulk.finish(world);
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        long key = share(memory, Access.WRITE).key();
        Cable cable = cables.get(index);
        cable.cutAfter(100_000, cable::unplug);
        world.await(peer.put(key, 0, bytes(LARGE)));
        assertFalse(cable.isCutPending());
        assertEquals(bytes(LARGE), memory);

        memory.put(0, new byte[LARGE]);
        cable.plugIn();
        world.run(500);
        assertEquals(ByteBuffer.allocate(LARGE), memory);
    }

    @Test
    void aCutCostsALongAccessOnlyWhatWasOnTheLane() {
        int size = 24 << 20;
        connect();
        Bulk bulk = upload(Bulk.Kind.GETS, SIZE, 4);
        awaitLanes(2);
        bulk.finish(world);
        ByteBuffer memory = bytes(size);
        long key = share(memory, Access.READ).key();
        ByteBuffer into = ByteBuffer.allocate(size);
        long moved = rdma.moved;
        long received = peer.counters().bytesReceived();
        cables.get(1).cutAfter(size / 8, cables.get(1)::breakLinks);
        world.await(peer.get(key, 0, into));
        assertFalse(cables.get(1).isCutPending());
        assertEquals(memory, into);
        assertAtLeast(0.8 * size, rdma.moved - moved);
        assertEquals(size, peer.counters().bytesReceived() - received);
    }

    @Test
    void whatALinkDeclinesGoesByFrames() {
        connect();
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        long key = share(memory, Access.WRITE).key();
        rdma.declines = () -> true;
        world.await(peer.put(key, 0, bytes(LARGE)));
        assertEquals(bytes(LARGE), memory);
        assertEquals(0, rdma.moved);
    }

    @Test
    void aPausedConnectionHoldsACompletedGetAndStillGivesItAtTheEnd() {
        connect();
        long key = share(bytes(8), Access.READ).key();
        peer.pause();
        ByteBuffer into = ByteBuffer.allocate(8);
        CompletableFuture<Void> get = peer.get(key, 0, into);
        world.run(50);
        assertEquals(8, rdma.moved);
        assertFalse(get.isDone());
        world.await(world.accepted().close());
        world.await(get);
        assertEquals(bytes(8), into);
    }

    @Test
    void aStoppedPeerDelaysTheCloseOfARegionByASecondAtMost() {
        connect();
        Region region = share(bytes(8), Access.READ);
        world.stopped.add(world.client);
        assertAtMost(1100, world.until(region.close()::isDone));
        CompletableFuture<Void> get = peer.get(region.key(), 0, ByteBuffer.allocate(8));
        world.stopped.clear();
        world.failure(get, ErrorCode.ACCESS_DENIED, "may have been closed");
        assertEquals(0, rdma.moved);
    }

    @Test
    void aCloseWaitsPastItsTimeOutForAnAccessThatMoves() {
        int size = 40 << 20;
        connect("close-timeout=1s", "max-lanes=1");
        long key = share(ByteBuffer.allocateDirect(size), Access.READ).key();
        CompletableFuture<Void> get = peer.get(key, 0, ByteBuffer.allocate(size));
        world.await(peer.close());
        get.join();
        assertEquals(size, rdma.moved);
    }

    @Test
    void theOwnersCloseLetsAnAccessThatHasBegunFinish() {
        int size = 12 << 20;
        cables = new Cables(2, RATE / 5);
        rdma = new SoftRdma(cables);
        serve(Cables.EVERYWHERE, "close-timeout=1s");
        connect();
        Bulk bulk = upload(Bulk.Kind.GETS, SIZE, 4);
        awaitLanes(2);
        bulk.finish(world);
        ByteBuffer memory = ByteBuffer.allocateDirect(size);
        long key = share(memory, Access.WRITE).key();
        CompletableFuture<Void> put = peer.put(key, 0, bytes(size));
        world.run(100);
        CompletableFuture<Void> closed = world.accepted().close();
        world.await(put);
        world.await(closed);
        assertEquals(bytes(size), memory);
    }

    /** The link breaks at once, or when the user has long heard of the close. The next link is direct, or is not. */
    @ParameterizedTest
    @CsvSource({"0,true", "0,false", "50,true", "50,false"})
    void aPutThatLosesItsLinkDuringTheOwnersCloseFinishes(int millis, boolean staysDirect) {
        connect("max-lanes=1");
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        CompletableFuture<Void> put = peer.put(share(memory, Access.WRITE).key(), 0, bytes(LARGE));
        world.until(() -> rdma.moved > 0);
        CompletableFuture<Void> closed = world.accepted().close();
        world.run(millis);
        assertFalse(put.isDone());
        rdma.declines = () -> !staysDirect;
        cables.all.forEach(Cable::breakLinks);
        world.await(put);
        world.await(closed);
        assertEquals(bytes(LARGE), memory);
    }

    /** Their repeats leave in batches, and the last may fill one. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void smallPutsThatLoseTheirLinkDuringTheOwnersCloseAllFinish(int count) {
        int size = 30_000;
        connect("max-lanes=1", "send-buffer=64KiB");
        ByteBuffer memory = ByteBuffer.allocateDirect(count * size);
        long key = share(memory, Access.WRITE).key();
        ByteBuffer content = bytes(count * size);
        CompletableFuture<?>[] puts = new CompletableFuture<?>[count];
        Arrays.setAll(puts, i -> peer.put(key, (long) i * size, content.slice(i * size, size)));
        CompletableFuture<Void> closed = world.accepted().close();
        world.run(1);
        cables.all.forEach(Cable::breakLinks);
        world.await(CompletableFuture.allOf(puts));
        world.await(closed);
        assertEquals(content, memory);
    }

    @Test
    void aPutThatBeginsDuringTheOwnersCloseWritesNothing() {
        connect("max-lanes=1");
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE + 8);
        long key = share(memory, Access.WRITE).key();
        CompletableFuture<Void> begun = peer.put(key, 0, bytes(LARGE));
        world.accepted().close();
        world.run(50);
        world.failure(peer.put(key, LARGE, bytes(8)), ErrorCode.CLOSED, "clos");
        world.await(begun);
        assertEquals(0, memory.getLong(LARGE));
    }

    @Test
    void sharingAsTheConnectionEndsLeavesNoRegionOpen() {
        List<Region> regions = new ArrayList<>();
        MessageHandler renewing = new MessageHandler() {
            @Override
            public void onMessage(Connection from, Message message) {}

            @Override
            public void onEndOfInput(Connection owner) {
                rdma.declines = () -> false;
                regions.subList(0, 10)
                        .forEach(region -> region.close().thenRun(() -> owner.share(bytes(8), Access.READ)));
            }
        };
        connect();
        Connection owner = world.await(world.client.connect(Cables.EVERYWHERE, renewing));
        rdma.declines = () -> true;
        for (int i = 0; i < 20; i++) {
            regions.add(owner.share(bytes(8), Access.READ));
        }
        world.await(owner.close());
        regions.forEach(region -> world.await(region.close()));
    }

    @Test
    void moreRegionsThanALinkTakesAllWork() {
        connect();
        ByteBuffer memory = bytes(8);
        List<Region> regions = Stream.generate(() -> world.accepted().share(memory, Access.READ))
                .limit(1100)
                .toList();
        world.run(100);
        for (Region region : regions) {
            ByteBuffer into = ByteBuffer.allocate(8);
            world.await(peer.get(region.key(), 0, into));
            assertEquals(memory, into);
        }
        assertEquals(1024 * 8, rdma.moved);
        regions.forEach(Region::close);
        assertAtMost(100, world.until(() -> rdma.held == 0));
    }
}
