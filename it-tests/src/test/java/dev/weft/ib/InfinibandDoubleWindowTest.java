package dev.weft.ib;

import static dev.weft.ib.LinkChecks.assertSays;
import static dev.weft.ib.LinkChecks.onHeap;
import static dev.weft.ib.LinkChecks.random;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.NodeBuilder;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.ib.Sharing.Outcome;
import dev.weft.ib.Sharing.Result;
import dev.weft.it.harness.Wait;
import dev.weft.linux.Region;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink.Exposure;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InfinibandDoubleWindowTest extends WindowChecks {
    private final int objectsBefore = InfinibandDouble.objects();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final PrintStream err = System.err;

    @Override
    ObservedIb attach(NodeBuilder builder, int adapter) {
        return InfinibandDouble.attach(builder, "hca" + adapter);
    }

    @AfterEach
    @Override
    void closeRig() {
        System.setErr(err);
        InfinibandDouble.cutRead(0);
        InfinibandDouble.failBinds(0);
        InfinibandDouble.limitLocked(-1);
        InfinibandDouble.silence("");
        rig.close();
        assertEquals(0, InfinibandDouble.bytesOpenToPeers());
        Wait.until(
                () -> InfinibandDouble.objects() <= objectsBefore,
                () -> InfinibandDouble.objects() - objectsBefore + " verbs objects are left");
    }

    private void captureLog() {
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
    }

    private List<String> warnings() {
        return log.toString(StandardCharsets.UTF_8)
                .lines()
                .filter(line -> line.contains("WARN"))
                .toList();
    }

    /** Returns the owner's end of a link between two adapters of a family. */
    private End connect(String family) throws IOException {
        Side owner = rig.side(builder -> InfinibandDouble.attach(builder, family + "_1"));
        owners = owner;
        return rig.connect(rig.side(builder -> InfinibandDouble.attach(builder, family + "_0")), owner, owner.listen())
                .other;
    }

    private static Optional<Exposure> exposeInVain(End owner, MemoryRange range) {
        return owner.link.expose(range, Access.READ_WRITE, descriptor -> fail("it was exposed"));
    }

    @Test
    void blocksAreRegisteredOnceForAllRegionsAndLinksAndUntilTheyClose() throws IOException {
        List<End> ends = List.of(connect(), connect());
        long locked = InfinibandDouble.bytesLocked();
        int registrations = InfinibandDouble.registrations();
        long sent = InfinibandDouble.bytesSent();
        Block owned = owners.node.allocate(1 << 20);
        Block own = users.node.allocate(1 << 20);

        for (int round = 0; round < 4; round++) {
            Sharing sharing = new Sharing(rig, ends.get(round % 2), Access.READ_WRITE, owned.slice(round, 200_000));
            assertEquals(200_000, InfinibandDouble.bytesOpenToPeers());
            sharing.put(0, own.slice(round, 200_000).put(0, random(200_000), 0, 200_000));
            assertEquals(random(200_000), sharing.get(0, own.slice(500_000, 200_000)));
            sharing.revoke();
        }

        assertEquals(2, InfinibandDouble.registrations() - registrations);
        assertEquals(sent, InfinibandDouble.bytesSent());
        assertEquals(0, InfinibandDouble.forkGuards());
        owned.close();
        own.close();
        rig.until(() -> InfinibandDouble.bytesLocked() == locked);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLargeDirectBufferIsUsedInPlaceAndThenReleased(boolean isInBlock) throws IOException {
        ByteBuffer memory = ByteBuffer.allocateDirect(200_000);
        Sharing sharing = new Sharing(rig, connect(), Access.WRITE, memory);
        long locked = InfinibandDouble.bytesLocked();
        ByteBuffer from = isInBlock ? users.node.allocate(200_000).slice(0, 200_000) : random(200_000);
        InfinibandDouble.silence("hca1");
        Result put = sharing.startPut(0, from);
        awaitPost();

        from.put(0, (byte) 7);
        InfinibandDouble.silence("");

        assertEquals(Outcome.DONE, sharing.await(put));
        assertEquals(from, memory);
        assertEquals(0, InfinibandDouble.bytesUnflushed(), "written with no read behind them");
        rig.until(() -> InfinibandDouble.bytesLocked() == locked + (isInBlock ? 200_000 : 0));
    }

    private void awaitPost() {
        long before = users.adapter().device.device.calls().sendPosts();
        rig.until(() -> users.adapter().device.device.calls().sendPosts() > before);
    }

    @Test
    void aRegionMayExceedFourGibibytes() throws IOException {
        List<Region> mappings = new ArrayList<>();
        try {
            for (int i = 0; i < 5; i++) {
                mappings.add(Region.allocate(Block.SEGMENT_SIZE));
            }
            ByteBuffer[] segments = mappings.stream().map(Region::buffer).toArray(ByteBuffer[]::new);
            Sharing sharing = new Sharing(rig, connect(), Access.READ_WRITE, segments);

            sharing.put((4L << 30) - 100, random(300));

            assertEquals(random(300).slice(0, 100), segments[3].slice(Block.SEGMENT_SIZE - 100, 100));
            assertEquals(random(300).slice(100, 200), segments[4].slice(0, 200));
            assertEquals(random(300), sharing.get((4L << 30) - 100, ByteBuffer.allocate(300)));
            sharing.revoke();
        } finally {
            mappings.forEach(Region::close);
        }
    }

    @Test
    void aMessageAndASmallGetPassALargeOne() throws IOException {
        End owner = connect();
        Sharing sharing = new Sharing(rig, owner, Access.READ, random(8 << 20));
        long before = InfinibandDouble.bytesRead();
        InfinibandDouble.silence("hca1");
        Result large = sharing.startGet(0, ByteBuffer.allocateDirect(8 << 20));
        awaitPost();

        Result small = sharing.startGet(0, ByteBuffer.allocate(64));
        assertTrue(owner.other.offer(random(64)));
        InfinibandDouble.silence("");

        long ahead = InfinibandDouble.bytesRead() - before;
        assertTrue(ahead > 0 && ahead <= Accesses.MOST_BYTES_UNDER_WAY, ahead + " bytes were ahead of the message");
        rig.until(() -> small.outcome != null && owner.received.size() == 64);
        assertNull(large.outcome);
        assertEquals(Outcome.DONE, sharing.await(large));
    }

    @Test
    void getsIntoTheSameBytesDoNotMistakeEachOthersMarks() throws IOException {
        Sharing sharing = new Sharing(rig, connect(), Access.READ, random(200_000));
        ByteBuffer into = users.node.allocate(200_000).slice(0, 200_000);

        List<Result> gets =
                Stream.generate(() -> sharing.startGet(0, into)).limit(20).toList();

        gets.forEach(get -> assertEquals(Outcome.DONE, sharing.await(get)));
        assertEquals(random(200_000), into);
    }

    /** Cuts the first read of a get, then on a new link the second, and so on until it arrives whole. */
    @ParameterizedTest
    @ValueSource(ints = {1, 7, 1025, 65_536, 65_537, 65_543, 65_544, 66_563, 131_075, 200_000})
    void anyReadThatSucceedsWithoutItsLastPacketFailsTheLink(int size) throws IOException {
        ByteBuffer memory = random(size + 8);
        for (int nth = 1; ; nth++) {
            End owner = connect();
            Sharing sharing = new Sharing(rig, owner, Access.READ, memory);
            ByteBuffer into = ByteBuffer.allocateDirect(size);
            InfinibandDouble.cutRead(nth);

            Outcome outcome = sharing.await(sharing.startGet(8, into));

            if (!InfinibandDouble.hasCutRead()) {
                assertEquals(memory.slice(8, size), into);
                assertTrue(nth > 1, "nothing was read");
                return;
            }
            assertNull(outcome, "read " + nth);
            assertSays("its last bytes never came", owner.other.failure);
        }
    }

    @Test
    void aLinkThatIsClosedInTheMiddleTouchesNeitherEndAndCompletesNothing() throws IOException {
        ByteBuffer memory = random(400_000);
        End owner = connect();
        Sharing sharing = new Sharing(rig, owner, Access.READ_WRITE, memory);
        ByteBuffer into = ByteBuffer.allocateDirect(200_000);
        InfinibandDouble.silence("hca1");
        Result get = sharing.startGet(0, into);
        awaitPost();
        Result put = sharing.startPut(0, ByteBuffer.allocate(1000));
        awaitPost();

        owner.other.link.close();
        into.put(0, new byte[200_000]);
        InfinibandDouble.silence("");

        rig.until(() -> owner.failure != null);
        assertEquals(ByteBuffer.allocate(200_000), into);
        assertEquals(random(400_000), memory);
        assertNull(get.outcome);
        assertNull(put.outcome);
    }

    /** The adapters take their time, so each step finds the exposure in another state. */
    @Test
    void revokingAndClosingAtAnyMomentLeaveNothingOpen() throws IOException {
        End first = connect("mlx5");
        Side user = rig.side(builder -> InfinibandDouble.attach(builder, "mlx5_0"));
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 100; round++) {
            End owner = round % 2 == 0 ? first : rig.connect(user, owners, owners.listen()).other;
            Exposure exposure = owner.link
                    .expose(Sharing.range(random(10), random(20), random(30)), Access.READ, descriptor -> {})
                    .orElseThrow();
            for (long end = System.nanoTime() + random.nextInt(600_000); System.nanoTime() < end; ) {
                rig.pass();
            }
            CompletableFuture<Void> early = round % 4 == 1 ? null : exposure.revoke();
            if (round % 2 == 1) {
                owner.link.close();
                assertEquals(0, InfinibandDouble.bytesOpenToPeers());
            }
            rig.until((early == null ? exposure.revoke() : early)::isDone);
            assertEquals(0, InfinibandDouble.bytesOpenToPeers());
        }
        assertNull(first.failure);
    }

    @Test
    void whereAKeyOpensItsWholeRegistrationAPartOfABlockGetsItsOwn() throws IOException {
        End owner = connect("rxe");
        Block block = owners.node.allocate(2000);
        Sharing half = new Sharing(rig, owner, Access.READ_WRITE, block.slice(0, 1000));
        half.overstate(1000);

        assertNull(half.await(half.startPut(1000, random(100))));

        assertEquals(ByteBuffer.allocate(2000), block.slice(0, 2000));
    }

    @Test
    void anAdapterWithoutWindowsDeclines() throws IOException {
        assertEquals(Optional.empty(), exposeInVain(connect("irdma"), Sharing.range(random(10))));
    }

    @Test
    void aSettingMakesBothEndsDecline() throws IOException {
        Side off = rig.side(builder -> attach(builder.set("ib.remote-memory", "false"), 0));
        End end = rig.connect(off, owners, owners.listen());
        byte[] descriptor = new RemoteRegion(List.of(new RemoteRegion.Part(0, 4096, 1, 10))).pack();

        assertEquals(Optional.empty(), exposeInVain(end, Sharing.range(random(10))));
        assertEquals(Optional.empty(), end.link.attach(descriptor, 10, Access.READ));
    }

    @Test
    void anAdapterWhoseLibraryRefusesWindowsSaysSoOnce() throws IOException {
        End owner = connect("bnxt_re");
        long locked = InfinibandDouble.bytesLocked();
        int registrations = InfinibandDouble.registrations();
        captureLog();

        exposeInVain(owner, Sharing.range(random(10)));
        exposeInVain(owner, Sharing.range(random(10)));

        rig.until(() ->
                InfinibandDouble.registrations() == registrations + 2 && InfinibandDouble.bytesLocked() == locked);
        assertEquals(1, warnings().size(), log::toString);
        assertTrue(warnings().get(0).contains("ibv_alloc_mw failed"), log::toString);
        assertNull(owner.failure);
    }

    @Test
    void aBindThatFailsIsNotTriedOnTheNextLink() throws IOException {
        End owner = connect();
        InfinibandDouble.failBinds(1);
        exposeInVain(owner, Sharing.range(random(10)));
        rig.until(() -> owner.failure != null);

        End next = connect();
        assertEquals(Optional.empty(), exposeInVain(next, Sharing.range(random(10))));

        rig.skippedNanos += 61_000_000_000L;
        assertEquals(random(10), new Sharing(rig, next, Access.READ, random(10)).get(0, ByteBuffer.allocate(10)));
    }

    @Test
    void withoutLockedMemoryARegionIsDeclinedAndABufferIsCopiedAndEachNodeWarnsOnce() throws IOException {
        End owner = connect();
        ByteBuffer memory = ByteBuffer.allocateDirect(200_000);
        Sharing sharing = new Sharing(rig, owner, Access.READ_WRITE, memory);
        ByteBuffer inBlock = users.node.allocate(200_000).slice(0, 200_000);
        InfinibandDouble.limitLocked(InfinibandDouble.bytesLocked());
        captureLog();

        List<Exposure> declined = Stream.generate(() -> exposeInVain(owner, Sharing.range(random(10))))
                .limit(3)
                .flatMap(Optional::stream)
                .toList();
        sharing.put(0, random(200_000));
        assertEquals(random(200_000), sharing.get(0, inBlock));

        declined.forEach(exposure -> rig.until(exposure.revoke()::isDone));
        rig.until(() -> warnings().size() >= 2);
        assertEquals(2, warnings().size(), log::toString);
        assertTrue(warnings().stream().allMatch(line -> line.contains("ibv_reg_mr failed")), log::toString);

        InfinibandDouble.limitLocked(-1);
        long locked = InfinibandDouble.bytesLocked();
        rig.skippedNanos += 11_000_000_000L;
        sharing.get(0, inBlock);
        assertEquals(locked + 200_000, InfinibandDouble.bytesLocked());
    }

    @Test
    void aFileIsNeverGivenToTheAdapter(@TempDir Path folder) throws IOException {
        End owner = connect();
        Sharing sharing = new Sharing(rig, owner, Access.READ_WRITE, random(200_000));
        try (FileChannel file = FileChannel.open(
                folder.resolve("file"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 200_000);
            file.truncate(0);

            assertEquals(Optional.empty(), exposeInVain(owner, new MemoryRange(List.of(mapped), null, 0, true)));
            for (ByteBuffer own : List.of(mapped, mapped.slice(0, 100))) {
                assertEquals(Outcome.DECLINED, sharing.await(sharing.startGet(0, own)));
                assertEquals(Outcome.DECLINED, sharing.await(sharing.startPut(0, own)));
            }
        }
    }

    @Test
    void aGetFromLessThanAMarkIsDeclined() throws IOException {
        Sharing sharing = new Sharing(rig, connect(), Access.READ, random(100), random(7));
        assertEquals(Outcome.DECLINED, sharing.await(sharing.startGet(0, ByteBuffer.allocate(107))));
    }

    @Test
    void aGetGoesOnWhileEveryBounceBufferIsTaken() throws IOException {
        Sharing sharing = new Sharing(rig, connect(), Access.READ_WRITE, ByteBuffer.allocateDirect(50_003));
        Buffers.Pool bounces = users.adapter().buffers.bounces;
        while (bounces.allows(0)) {
            bounces.take();
        }

        sharing.put(0, onHeap(random(50_003)));

        assertEquals(random(50_003), sharing.get(0, ByteBuffer.allocate(50_003)));
        assertFalse(bounces.allows(0));
    }

    @Test
    void aMalformedDescriptorIsRefused() throws IOException {
        End end = connect();
        byte[] tenBytes = new RemoteRegion(List.of(new RemoteRegion.Part(0, 4096, 1, 10))).pack();
        for (byte[] descriptor : List.of(new byte[0], new byte[15], new byte[16], tenBytes)) {
            assertThrows(ProtocolException.class, () -> end.link.attach(descriptor, 11, Access.READ));
        }
    }
}
