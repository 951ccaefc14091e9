package dev.weft.testkit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Messages keep their bytes, their boundaries and their order. */
interface MessageChecks {
    @Test
    default void messagesOfEverySizeArriveWhole(Rig rig) {
        Rig.Pair pair = rig.connect();
        List<Integer> sizes = new ArrayList<>();
        for (int power = 1; power < rig.largestMessage() / 4; power *= 2) {
            sizes.addAll(List.of(power - 1, power, power + 1));
        }
        sizes.addAll(List.of(rig.largestMessage(), 0));
        sizes.forEach(size -> pair.dialler().send(0, size));
        sizes.forEach(size -> pair.acceptor().expect(0, size));
    }

    @Test
    default void aLoneMessageLeavesWhateverItsSize(Rig rig) {
        Rig.Pair pair = rig.connect();
        pair.acceptor().echo();
        // Small steps, so that some message ends at or just past the end of any usual frame.
        int step = Math.max(7, 30_000 / rig.messageCount());
        for (int size = 0; size < 4_500; size += step) {
            pair.dialler().send(0, size);
            pair.dialler().expect(0, size);
        }
    }

    @Test
    default void manySmallMessagesKeepTheirOrder(Rig rig) {
        Rig.Pair pair = rig.connect();
        CompletableFuture<?>[] sends = IntStream.range(0, rig.messageCount())
                .mapToObj(number -> pair.acceptor().send(number, number % 300))
                .toArray(CompletableFuture<?>[]::new);
        IntStream.range(0, rig.messageCount()).forEach(number -> pair.dialler().expect(number, number % 300));
        rig.await(CompletableFuture.allOf(sends));
    }

    @Test
    default void bothDirectionsRunAtOnce(Rig rig) {
        Rig.Pair pair = rig.connect();
        int[] sizes = new SplittableRandom(1)
                .ints(24, 0, rig.largestMessage() / 6 + 1)
                .toArray();
        for (int number = 0; number < sizes.length; number++) {
            pair.dialler().send(number, sizes[number]);
            pair.acceptor().send(-number, sizes[number]);
        }
        for (int number = 0; number < sizes.length; number++) {
            pair.acceptor().expect(number, sizes[number]);
            pair.dialler().expect(-number, sizes[number]);
        }
    }

    @Test
    default void aBorrowedBufferIsFreeOnceItsSendCompletes(Rig rig) {
        Rig.Pair pair = rig.connect();
        int largest = rig.largestMessage();
        int offset = 3;
        int number = 0;
        for (ByteBuffer buffer :
                List.of(ByteBuffer.allocateDirect(offset + largest), ByteBuffer.allocate(offset + largest))) {
            for (int size : new int[] {0, 1, largest / 64, largest / 5, largest / 5, largest}) {
                buffer.clear()
                        .put(offset, End.message(++number, size))
                        .limit(offset + size)
                        .position(offset);
                pair.dialler().send(number, 10);
                CompletableFuture<Void> sent = pair.dialler().connection().sendBorrowed(buffer);
                pair.dialler().send(number, 20);
                rig.await(sent);
                assertEquals(size, buffer.remaining(), "the bytes remaining in the caller's buffer");
                buffer.put(new byte[size]);
                pair.acceptor().expect(number, 10);
                pair.acceptor().expect(number, size);
                pair.acceptor().expect(number, 20);
            }
        }
    }

    @Test
    default void aBorrowedFileArrivesInItsTurn(Rig rig, @TempDir Path folder) throws IOException {
        Rig.Pair pair = rig.connect();
        for (int size : new int[] {0, 100, rig.largestMessage() / 4}) {
            try (FileChannel file = FileChannel.open(folder.resolve("data" + size), CREATE, READ, WRITE)) {
                file.write(ByteBuffer.wrap(End.message(1, size)), 7);
                CompletableFuture<Void> sent = pair.dialler().connection().sendBorrowed(file, 7, size);
                pair.dialler().send(2, 20);
                rig.await(sent);
                assertEquals(0, file.position(), "the file's position");
            }
            pair.acceptor().expect(1, size);
            pair.acceptor().expect(2, 20);
        }
    }

    @Test
    default void aBorrowedFileThatEndsEarlyFailsItsConnection(Rig rig, @TempDir Path folder) throws IOException {
        Rig.Pair pair = rig.connect();
        int size = 40_000; // Smaller ones are copied at once.
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("data"), new byte[size - 1]))) {
            CompletableFuture<Void> sent = pair.dialler().connection().sendBorrowed(file, 0, size);
            assertEquals(ErrorCode.BAD_BUFFER, rig.awaitFailure(sent).code());
        }
        assertEquals(0, pair.acceptor().connection().counters().messagesReceived());
        pair.acceptor().connection().abort("the check is over");
    }

    @Test
    default void severalBorrowedBuffersTravelTogether(Rig rig) {
        Rig.Pair pair = rig.connect();
        int size = rig.largestMessage() / 6;
        for (int number = 0; number < 8; number++) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(size).put(0, End.message(number, size));
            pair.acceptor().connection().sendBorrowed(buffer.asReadOnlyBuffer());
        }
        IntStream.range(0, 8).forEach(number -> pair.dialler().expect(number, size));
    }
}
