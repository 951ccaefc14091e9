package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Region;
import dev.weft.Worker;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.testkit.TransportContract.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Shared memory is reached only as it was shared, whether frames or a {@link RemoteMemoryLink} carry the accesses. */
interface RemoteMemoryChecks {
    @Test
    default void aLinkWithRemoteMemoryNeedsNothingOfTheOwnersWorker(Rig rig) {
        Rig.Pair pair = rig.connect();
        int size = rig.largestMessage() / 8;
        try (Block block = rig.node(Side.LISTENER).allocate(size)) {
            Connection owner = pair.acceptor().connection();
            Connection user = pair.dialler().connection();
            long key = owner.share(block, Access.READ_WRITE).key();
            ByteBuffer back = ByteBuffer.allocateDirect(size);
            Supplier<CompletableFuture<Void>> putAndGet =
                    () -> user.put(key, 0, bytes(1, size)).thenCompose(done -> user.get(key, 0, back));
            if (rig.hasRemoteMemory()) {
                runWithout(owner.worker(), putAndGet, rig);
            } else {
                rig.await(putAndGet.get());
            }
            assertEquals(bytes(1, size), block.slice(0, size), "what the owner sees");
            assertEquals(bytes(1, size), back, "what a get brings");
        }
    }

    /** A link may take a while to expose a region, and until then frames wait for the worker. So it tries ever longer. */
    private static void runWithout(Worker worker, Supplier<CompletableFuture<Void>> accesses, Rig rig) {
        for (long millis = 10; millis < rig.patience().toMillis(); millis *= 2) {
            long limit = millis;
            CompletableFuture<CompletableFuture<Void>> started = new CompletableFuture<>();
            CompletableFuture<Boolean> wasInTime = CompletableFuture.supplyAsync(
                    () -> {
                        started.complete(accesses.get());
                        return endsWithin(started.join(), limit);
                    },
                    worker);
            rig.await(rig.await(started));
            if (rig.await(wasInTime)) {
                return;
            }
        }
        throw new AssertionError("a put and a get waited for the owner's worker");
    }

    private static boolean endsWithin(CompletableFuture<Void> future, long millis) {
        CountDownLatch ended = new CountDownLatch(1);
        future.whenComplete((done, failure) -> ended.countDown());
        try {
            return ended.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw Waits.interrupted(e);
        }
    }

    @Test
    default void anAccessStaysWithinItsRegionRightAndConnection(Rig rig) {
        Rig.Pair pair = rig.connect();
        Connection user = pair.dialler().connection();
        Connection stranger = rig.connect().dialler().connection();
        int size = rig.largestMessage() / 64;
        try (Block block = rig.node(Side.LISTENER).allocate(3L * size)) {
            Connection owner = pair.acceptor().connection();
            long readable = owner.share(block, 0, size, Access.READ).key();
            long writable = owner.share(block, size, size, Access.WRITE).key();
            rig.await(user.call(new byte[0], rig.patience())).close();
            rig.await(user.put(writable, 0, bytes(1, size)));
            for (CompletableFuture<?> access : List.of(
                    user.put(readable, 0, bytes(2, size)),
                    user.get(writable, 0, bytes(2, size)),
                    user.put(writable, 1, bytes(2, size)),
                    user.put(writable, -1, bytes(2, size)),
                    user.get(readable, 1, bytes(2, size)),
                    user.get(readable ^ 1, 0, bytes(2, size)),
                    stranger.put(writable, 0, bytes(2, size)),
                    stranger.get(readable, 0, bytes(2, size)))) {
                assertEquals(ErrorCode.ACCESS_DENIED, rig.awaitFailure(access).code());
            }
            assertEquals(ByteBuffer.allocate(3 * size).put(size, End.message(1, size)), block.slice(0, 3 * size));
        }
    }

    @Test
    default void buffersOfEveryKindCanBeSharedReadAndWritten(Rig rig) throws IOException {
        Rig.Pair pair = rig.connect();
        Connection user = pair.dialler().connection();
        Connection owner = pair.acceptor().connection();
        int size = rig.largestMessage() / 32 + 3;
        Path path = Files.write(Files.createTempFile("weft-contract", null), new byte[size + 1]);
        try (Block owners = rig.node(Side.LISTENER).allocate(size + 1L);
                Block users = rig.node(Side.DIALLER).allocate(size + 5L);
                FileChannel file = FileChannel.open(
                        path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            List<Region> regions = List.of(
                    owner.share(owners, Access.READ_WRITE),
                    owner.share(ByteBuffer.allocateDirect(size + 1), Access.READ_WRITE),
                    owner.share(file, 0, size + 1L, Access.READ_WRITE));
            rig.await(user.call(new byte[0], rig.patience())).close();
            int number = 0;
            for (Region region : regions) {
                for (ByteBuffer own : List.of(ByteBuffer.allocate(size), bytes(0, size), users.slice(5, size))) {
                    number++;
                    rig.await(user.put(
                            region.key(),
                            1,
                            own.put(0, End.message(number, size)).asReadOnlyBuffer()));
                    rig.await(user.get(region.key(), 1, own.put(0, new byte[size])));
                    assertEquals(bytes(number, size), own, "round " + number);
                }
                rig.await(region.close());
            }
        }
    }

    @Test
    default void noPutLandsOnceItsRegionHasClosed(Rig rig) {
        Rig.Pair pair = rig.connect();
        Connection user = pair.dialler().connection();
        int size = rig.largestMessage() / 8;
        try (Block block = rig.node(Side.LISTENER).allocate(size)) {
            Region region = pair.acceptor().connection().share(block, Access.READ_WRITE);
            ByteBuffer from = bytes(1, size);
            rig.await(user.put(region.key(), 0, from));
            List<CompletableFuture<Void>> puts = Stream.generate(() -> user.put(region.key(), 0, from))
                    .limit(6)
                    .toList();
            rig.await(region.close().thenRun(() -> block.slice(0, size).put(End.message(2, size))));
            puts.forEach(put -> rig.await(put.exceptionally(failure -> null)));
            assertEquals(
                    ErrorCode.ACCESS_DENIED,
                    rig.awaitFailure(user.put(region.key(), 0, from)).code());
            assertEquals(bytes(2, size), block.slice(0, size), "the memory after the close");
        }
    }

    private static ByteBuffer bytes(int number, int size) {
        return ByteBuffer.allocateDirect(size).put(0, End.message(number, size));
    }
}
