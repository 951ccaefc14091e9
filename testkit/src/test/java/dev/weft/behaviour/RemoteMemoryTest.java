package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Region;
import dev.weft.WeftException;
import dev.weft.testkit.Faults.Cut;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer can use what is shared with its connection, while it is, and nothing else. */
class RemoteMemoryTest {
    private static final int LARGE = 4 << 20;

    @RegisterExtension
    final World world = new World();

    @TempDir
    Path folder;

    private Connection peer;
    private Connection owner;

    @BeforeEach
    void connect() {
        peer = world.connect();
        owner = world.accepted();
    }

    private static ByteBuffer bytes(int size) {
        return ByteBuffer.allocateDirect(size).put(0, message(size));
    }

    private RandomAccessFile file(long size) throws IOException {
        RandomAccessFile file = new RandomAccessFile(folder.resolve("data").toFile(), "rw");
        file.setLength(size);
        return file;
    }

    private ByteBuffer get(long key, long offset, int size) {
        ByteBuffer into = ByteBuffer.allocate(size);
        world.await(peer.get(key, offset, into));
        return into;
    }

    private void assertDenied(CompletableFuture<?> access, String reason) {
        world.failure(access, ErrorCode.ACCESS_DENIED, reason);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 32_704, 32_705, 262_145, 9_000_001})
    void whatIsPutCanBeGotAndTheOwnersHandlerHearsNothing(int size) {
        Block block = world.server.allocate(size + 24);
        Region region = owner.share(block, 5, size + 7, Access.READ_WRITE);
        assertEquals(size + 7, region.size());
        ByteBuffer from = ByteBuffer.allocate(size + 2).put(2, message(size)).position(2);
        world.await(peer.put(region.key(), 7, from));
        assertEquals(
                ByteBuffer.allocate(size + 24).put(12, message(size)), block.slice(0, size + 24), "the whole block");

        ByteBuffer back = ByteBuffer.allocateDirect(size + 9).position(4).limit(4 + size);
        world.await(peer.get(region.key(), 7, back));
        assertEquals(from, back);
        assertEquals(ByteBuffer.allocate(size + 9).put(4, message(size)), back.clear());
        assertEquals(List.of(), world.atServer.messages);
        assertEquals(List.of(), world.atServer.events);
        world.closeAndCheck(peer);
    }

    @Test
    void atomicsWorkOnAlignedBigEndianNumbers() {
        ByteBuffer memory = ByteBuffer.allocateDirect(32);
        long key = owner.share(memory.position(4), Access.READ_WRITE).key();
        assertEquals(0, world.await(peer.fetchAdd(key, 4, 5)));
        assertEquals(5, world.await(peer.fetchAdd(key, 4, Long.MIN_VALUE)));
        assertFalse(world.await(peer.compareAndSet(key, 4, 5, 9)));
        assertTrue(world.await(peer.compareAndSet(key, 4, Long.MIN_VALUE + 5, 0x0102)));
        assertDenied(peer.fetchAdd(key, 0, 1), "multiple of 8");
        assertDenied(peer.compareAndSet(key, 21, 0, 1), "outside");
        assertEquals(ByteBuffer.allocate(32).putLong(8, 0x0102), memory.clear());
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 100_000})
    void aWrongKeyRangeOrRightFailsOnlyThatAccess(int size) {
        ByteBuffer memory = ByteBuffer.allocateDirect(size);
        long readable = owner.share(memory.asReadOnlyBuffer(), Access.READ).key();
        long writable = owner.share(memory, Access.WRITE).key();
        assertDenied(peer.get(readable + 1, 0, bytes(size)), "no region");
        assertDenied(peer.put(readable, 0, bytes(size)), "shared for READ");
        assertDenied(peer.get(writable, 0, bytes(size)), "shared for WRITE");
        assertDenied(peer.fetchAdd(readable, 0, 1), "needs READ_WRITE");
        assertDenied(peer.compareAndSet(writable, 0, 0, 1), "needs READ_WRITE");
        for (long offset : new long[] {-1, 1, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE}) {
            assertDenied(peer.get(readable, offset, bytes(size)), "outside");
            assertDenied(peer.put(writable, offset, bytes(size)), "outside");
        }
        assertEquals(ByteBuffer.allocate(size), get(readable, 0, size));
        world.closeAndCheck(peer);
    }

    @Test
    void anotherConnectionReachesNothingWithTheRightKey() {
        ByteBuffer memory = ByteBuffer.allocateDirect(100_000);
        long key = owner.share(memory, Access.READ_WRITE).key();
        Connection other = world.connectAgain();
        world.accepted().share(ByteBuffer.allocateDirect(100_000), Access.READ_WRITE);
        for (int size : new int[] {8, 100_000}) {
            assertDenied(other.get(key, 0, bytes(size)), "this connection");
            assertDenied(other.put(key, 0, bytes(size)), "this connection");
        }
        assertDenied(other.fetchAdd(key, 0, 1), "this connection");
        assertDenied(owner.fetchAdd(key, 0, 1), "this connection");
        assertEquals(ByteBuffer.allocate(100_000), get(key, 0, 100_000));
    }

    @Test
    void whatCannotBeSharedOrFilledIsRefusedAtOnce() throws IOException {
        assertThrows(IllegalArgumentException.class, () -> owner.share(ByteBuffer.allocate(8), Access.READ));
        assertThrows(IllegalArgumentException.class, () -> owner.share(bytes(8).asReadOnlyBuffer(), Access.WRITE));
        assertThrows(IllegalArgumentException.class, () -> peer.get(0, 0, bytes(8).asReadOnlyBuffer()));
        assertThrows(IllegalArgumentException.class, () -> world.server.allocate(0));
        Block block = world.server.allocate(8);
        assertThrows(IndexOutOfBoundsException.class, () -> owner.share(block, 1, 8, Access.READ));
        assertThrows(IndexOutOfBoundsException.class, () -> block.slice(1, 8));
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("data"), message(8)))) {
            assertThrows(IllegalArgumentException.class, () -> owner.share(file, 1, 8, Access.READ));
            assertThrows(IllegalArgumentException.class, () -> owner.share(file, 0, 8, Access.WRITE));
            assertEquals(bytes(8), get(owner.share(file, 0, 8, Access.READ).key(), 0, 8));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 200_000})
    void aRegionOfAFileMayExceedFourGibibytes(int size) throws IOException {
        long start = 1000;
        long length = 5L << 30;
        long key;
        try (RandomAccessFile sparse = file(start + length)) {
            Region region = owner.share(sparse.getChannel(), start, length, Access.READ_WRITE);
            assertEquals(length, region.size());
            key = region.key();
        }
        // Across the ends of mappings, beyond 32 bits, and at the very end.
        long[] offsets = {(1L << 30) - start - size / 2, (4L << 30) - start - 1, (4L << 30) + LARGE, length - size};
        for (long offset : offsets) {
            world.await(peer.put(key, offset, bytes(size)));
            assertEquals(bytes(size), get(key, offset, size));
            long before = ByteBuffer.wrap(message(size)).getLong(8 - (int) (offset % 8));
            assertEquals(before, world.await(peer.fetchAdd(key, offset / 8 * 8 + 8, 0)));
        }
        assertDenied(peer.get(key, length - size + 1, bytes(size)), "outside");
        assertEquals(ByteBuffer.allocate(size), get(key, LARGE, size));
        try (FileChannel file = FileChannel.open(folder.resolve("data"))) {
            for (long offset : offsets) {
                assertEquals(bytes(size), file.map(FileChannel.MapMode.READ_ONLY, start + offset, size));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 200_000})
    void aTruncatedFileFailsOnlyTheAccessesBeyondItsEnd(int size) throws IOException {
        try (RandomAccessFile file = file(LARGE)) {
            long key =
                    owner.share(file.getChannel(), 0, LARGE, Access.READ_WRITE).key();
            ByteBuffer gone = file.getChannel().map(READ_WRITE, LARGE - size, size);
            file.setLength(LARGE / 2);
            assertDenied(peer.get(key, LARGE / 2 - size + 1, bytes(size)), "truncated");
            assertDenied(peer.put(key, LARGE / 2 - size + 1, bytes(size)), "truncated");
            assertDenied(peer.fetchAdd(key, LARGE / 2, 1), "truncated");
            assertDenied(peer.compareAndSet(key, LARGE / 2, 0, 1), "truncated");
            assertThrows(WeftException.class, () -> peer.put(key, 0, gone));
            if (size < 1000) {
                world.failure(peer.get(key, 0, gone), ErrorCode.BAD_BUFFER, "truncated");
            } else {
                assertThrows(WeftException.class, () -> peer.get(key, 0, gone));
            }
            assertEquals(ByteBuffer.allocate(size), get(key, 0, size));
        }
        world.closeAndCheck(peer);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileThatIsTruncatedDuringAnAccessFailsTheConnection(boolean isPut) throws IOException {
        try (RandomAccessFile file = file(LARGE)) {
            long key =
                    owner.share(file.getChannel(), 0, LARGE, Access.READ_WRITE).key();
            CompletableFuture<Void> access = start(isPut, key, bytes(LARGE));
            file.setLength(0);
            world.failure(owner.closed(), ErrorCode.BAD_BUFFER, "truncated");
            world.until(access::isCompletedExceptionally);
        }
        world.awaitNoMemory();
    }

    /** Starts a large access, and returns when some of it has been carried. */
    private CompletableFuture<Void> start(boolean isPut, long key, ByteBuffer buffer) {
        long before = world.one.faults().bytesCarried();
        CompletableFuture<Void> access = isPut ? peer.put(key, 0, buffer) : peer.get(key, 0, buffer);
        world.until(() -> world.one.faults().bytesCarried() > before + LARGE / 8);
        assertFalse(access.cancel(false) || access.isDone());
        return access;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onceARegionHasClosedAnAccessUnderWayNoLongerTouchesIt(boolean isPut) {
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        Region region = owner.share(memory, Access.READ_WRITE);
        ByteBuffer peers = isPut ? bytes(LARGE) : ByteBuffer.allocate(LARGE);
        CompletableFuture<Void> access = start(isPut, region.key(), peers);
        ByteBuffer secret = bytes(LARGE + 1).slice(1, LARGE);
        world.await(region.close().thenRun(() -> memory.put(0, secret, 0, LARGE)));
        assertDenied(access, "during the " + (isPut ? "put" : "get"));
        assertDenied(peer.fetchAdd(region.key(), 0, 1), "may have been closed");
        world.closeAndCheck(peer);
        assertEquals(secret, memory);
        assertEquals(isPut ? bytes(LARGE) : ByteBuffer.allocate(LARGE), peers);
    }

    @Test
    void aPausedPeerCannotKeepARegionFromClosing() {
        Region region = owner.share(bytes(LARGE), Access.READ);
        peer.pause();
        CompletableFuture<Void> get = start(false, region.key(), ByteBuffer.allocate(LARGE));
        assertTrue(world.until(region.close()::isDone) < 200);
        peer.resume();
        assertDenied(get, "during the get");
        world.closeAndCheck(peer);
    }

    @Test
    void aCompletedPutIsVisibleBeforeTheNextMessageAlsoAcrossACut() {
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        long key = owner.share(memory, Access.WRITE).key();
        world.atServer.alsoOnMessage = (from, message) -> assertEquals(bytes(LARGE), memory);
        world.one.faults().cutAfter(LARGE - 1000, Cut.SILENT);
        world.await(peer.put(key, 0, bytes(LARGE)).thenCompose(done -> peer.send(message(1))));
        assertEquals(1, peer.counters().failovers());
        assertTrue(world.one.faults().bytesCarried() < LARGE + LARGE / 2, "only what was missing is sent again");
        world.closeAndCheck(peer);
    }

    @Test
    void anAddCountsOnceWhereverItsLinkIsCut() {
        long key = owner.share(ByteBuffer.allocateDirect(8), Access.READ_WRITE).key();
        for (int at = 0; at < 200; at++) {
            world.one.faults().cutAfter(at / 2, at % 2 == 0 ? Cut.LOUD : Cut.SILENT);
            assertEquals(at, world.await(peer.fetchAdd(key, 0, 1)));
        }
        assertTrue(peer.counters().failovers() >= 190, peer.counters().failovers() + " failovers");
    }

    private static List<List<Integer>> orders() {
        List<List<Integer>> orders = new ArrayList<>();
        for (int digits = 0; digits < 256; digits++) {
            List<Integer> order = List.of(digits & 3, (digits >> 2) & 3, (digits >> 4) & 3, digits >> 6);
            if (order.stream().distinct().count() == 4) {
                orders.add(order);
            }
        }
        return orders;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void thingsCanBeClosedInAnyOrderAndUsedAfterwards(boolean aborts) {
        int size = 600_000;
        world.await(peer.close());
        for (List<Integer> order : orders()) {
            Connection user = world.connectAgain();
            Connection sharer = world.accepted();
            Block block = world.server.allocate(size);
            ByteBuffer view = block.slice(0, size);
            Region region = sharer.share(block, Access.READ_WRITE);
            List<Runnable> closes = List.of(
                    block::close, region::close, user::close, aborts ? () -> sharer.abort("enough") : sharer::close);
            List<CompletableFuture<?>> accesses = new ArrayList<>();
            for (int next : order) {
                accesses.add(user.put(region.key(), 0, ByteBuffer.allocate(size)));
                accesses.add(user.get(region.key(), 0, ByteBuffer.allocate(size)));
                accesses.add(user.fetchAdd(region.key(), 0, 1));
                world.run(2);
                closes.get(next).run();
            }
            world.until(() -> accesses.stream().allMatch(CompletableFuture::isDone));
            world.await(region.close());
            world.awaitNoMemory();
            closes.forEach(Runnable::run);

            assertEquals(7, view.putLong(size - 8, 7).getLong(size - 8));
            assertThrows(IllegalStateException.class, () -> block.slice(0, 1));
            assertThrows(IllegalStateException.class, () -> sharer.share(block, Access.READ));
            world.await(sharer.share(view, Access.READ).close());
            assertTrue(user.get(region.key(), 0, view).isCompletedExceptionally());
        }
    }

    @Test
    void closingABlockOrANodeClosesItsRegions() {
        Block block = world.server.allocate(8);
        long key = owner.share(block, Access.READ).key();
        block.close();
        assertDenied(peer.get(key, 0, bytes(8)), "may have been closed");

        Region region = owner.share(bytes(LARGE), Access.READ);
        CompletableFuture<Void> get = start(false, region.key(), ByteBuffer.allocate(LARGE));
        owner.worker().execute(world.server::close);
        world.await(get);
        world.await(peer.closed());
        world.run(2000);
        assertTrue(region.close().isDone());
        assertTrue(owner.share(bytes(8), Access.READ).close().isDone());
    }
}
