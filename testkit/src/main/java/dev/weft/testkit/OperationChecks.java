package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Payload;
import dev.weft.Region;
import dev.weft.testkit.TransportContract.Side;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Calls and remote accesses bring the right bytes, once. */
interface OperationChecks {
    @Test
    default void callsOfAllSizesGetTheirOwnReplies(Rig rig) {
        Connection caller = rig.connect().dialler().connection();
        int[] sizes = {rig.largestMessage() / 4, 0, 64, rig.largestMessage() / 16, 1, 5_000};
        List<CompletableFuture<Payload>> replies = IntStream.range(0, sizes.length)
                .mapToObj(number -> caller.call(End.message(number, sizes[number]), rig.patience()))
                .toList();
        for (int number = 0; number < sizes.length; number++) {
            try (Payload reply = rig.await(replies.get(number))) {
                assertArrayEquals(End.message(number, sizes[number]), reply.toByteArray(), "reply " + number);
            }
        }
    }

    @Test
    default void sharedMemoryIsWrittenReadAndAddedToUntilItIsClosed(Rig rig) {
        Rig.Pair pair = rig.connect();
        Connection user = pair.dialler().connection();
        int offset = 11;
        int largest = rig.largestMessage() / 4;
        try (Block block = rig.node(Side.LISTENER).allocate((long) offset + largest)) {
            Region region = pair.acceptor().connection().share(block, Access.READ_WRITE);
            long key = region.key();
            for (int size : new int[] {1, largest / 64, largest}) {
                ByteBuffer bytes = ByteBuffer.allocateDirect(size).put(0, End.message(0, size));
                rig.await(user.put(key, offset, bytes));
                assertEquals(bytes, block.slice(offset, size), "what the owner sees");
                ByteBuffer back = ByteBuffer.allocateDirect(size);
                rig.await(user.get(key, offset, back));
                assertEquals(bytes, back, "what a get brings");
            }

            List<CompletableFuture<Long>> adds = IntStream.range(0, 50)
                    .mapToObj(i -> user.fetchAdd(key, 0, 1))
                    .toList();
            assertEquals(
                    LongStream.range(0, 50).boxed().toList(),
                    adds.stream().map(rig::await).sorted().toList());
            assertFalse(rig.await(user.compareAndSet(key, 0, 49, 7)));
            assertTrue(rig.await(user.compareAndSet(key, 0, 50, -7)));
            assertEquals(-7, block.slice(0, Long.BYTES).getLong());

            rig.await(region.close());
            assertEquals(
                    ErrorCode.ACCESS_DENIED,
                    rig.awaitFailure(user.put(key, 0, ByteBuffer.allocate(largest)))
                            .code());
            assertEquals(-7, block.slice(0, Long.BYTES).getLong());
        }
    }
}
