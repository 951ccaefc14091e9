package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.SendResult;
import dev.weft.WeftException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mapping of a file that is truncated fails one send or one connection, and no wrong byte is delivered. */
class BadBufferTest {
    private static final int SIZE = 2 << 20;

    @RegisterExtension
    final World world = new World();

    @TempDir
    Path folder;

    private ByteBuffer mapping;
    private Connection peer;

    @BeforeEach
    void mapAndConnect() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve("data").toFile(), "rw")) {
            mapping = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
        }
        peer = world.connect();
    }

    private void truncate() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve("data").toFile(), "rw")) {
            file.setLength(SIZE / 2);
        }
    }

    /** Returns a range that ends just past the end of the truncated file. */
    private ByteBuffer overhanging(int size) {
        return mapping.slice(SIZE / 2 + 1 - size, size);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 64, 20_000, 600_000})
    void aCopyingSendThrowsAndTheConnectionCarriesOn(int size) throws IOException {
        truncate();
        ByteBuffer bad = overhanging(size);
        for (Consumer<ByteBuffer> send : List.<Consumer<ByteBuffer>>of(peer::trySend, peer::send, peer::offer)) {
            assertEquals(
                    ErrorCode.BAD_BUFFER,
                    assertThrows(WeftException.class, () -> send.accept(bad)).code());
        }
        world.failure(
                CompletableFuture.runAsync(() -> peer.send(bad))
                        .handle(BadBufferTest::rethrow)
                        .join(),
                ErrorCode.BAD_BUFFER,
                "truncated");
        peer.send(message(size));
        world.await(peer.close());
        assertEquals(1, world.atServer.messages.size());
        assertArrayEquals(message(size), world.atServer.messages.get(0));
    }

    private static CompletableFuture<Void> rethrow(Void done, Throwable failure) {
        return failure == null ? CompletableFuture.completedFuture(null) : CompletableFuture.failedFuture(failure);
    }

    @Test
    void compiledCodeNoticesItToo() throws IOException {
        truncate();
        ByteBuffer good = mapping.slice(0, 64);
        ByteBuffer bad = overhanging(64);
        for (int round = 0; round < 50; round++) {
            for (int i = 0; i < 4000; i++) {
                assertEquals(SendResult.SENT, peer.trySend(good));
            }
            assertThrows(WeftException.class, () -> peer.trySend(bad));
            world.until(() -> world.atServer.messages.size() == 4000);
            world.atServer.messages.clear();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 600_000})
    void aBorrowedOneFailsItsConnectionOnceAndThePeerIsTold(int size) throws IOException {
        truncate();
        ByteBuffer bad = overhanging(size);
        CompletableFuture<Void> sent =
                CompletableFuture.supplyAsync(() -> peer.sendBorrowed(bad)).join();
        world.failure(sent, ErrorCode.BAD_BUFFER, "truncated");
        world.failure(world.accepted().closed(), ErrorCode.PEER_ABORTED, "buffer");
        assertEquals(0, peer.counters().failovers());
        assertEquals(List.of(), world.atServer.messages);
    }

    @Test
    void aBorrowedOneThatGoesBadOnTheWayIsNotDelivered() throws IOException {
        CompletableFuture<Void> sent = peer.sendBorrowed(mapping);
        world.run(2);
        truncate();
        world.failure(sent, ErrorCode.BAD_BUFFER, "truncated");
        world.run(1000);
        assertEquals(0, peer.counters().failovers());
        assertEquals(List.of(), world.atServer.messages);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void oneFromBufferForFailsTheReceiversConnection(int millisBefore) throws IOException {
        world.atServer.buffers = (from, size) -> mapping;
        peer.send(message(SIZE));
        world.run(millisBefore);
        truncate();
        world.failure(world.accepted().closed(), ErrorCode.BAD_BUFFER, "truncated");
        world.failure(peer.closed(), ErrorCode.PEER_ABORTED, "buffer");
        assertEquals(List.of(), world.atServer.messages);
    }
}
