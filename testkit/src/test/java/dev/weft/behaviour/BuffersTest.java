package dev.weft.behaviour;

import static dev.weft.behaviour.CallsTest.PATIENCE;
import static dev.weft.behaviour.World.message;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Claim;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Part;
import dev.weft.Payload;
import dev.weft.SendResult;
import dev.weft.WeftException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages that are gathered from parts, written in place, or kept beyond their callback. */
class BuffersTest {
    @RegisterExtension
    final World world = new World();

    @TempDir
    Path folder;

    private final List<Payload> kept = new ArrayList<>();

    private void retainAll() {
        world.atServer.alsoOnMessage = (from, message) -> kept.add(message.retain());
    }

    @ParameterizedTest
    @ValueSource(ints = {30, 20_000, 900_000})
    void partsMakeOneMessageOnAnyThread(int size) throws IOException {
        Connection peer = world.connect();
        byte[] whole = message(size);
        int third = size / 3;
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("data"), whole))) {
            Part[] parts = {
                Part.of(ByteBuffer.allocateDirect(third).put(0, whole, 0, third)),
                Part.of(new byte[0]),
                Part.of(file, third, third),
                Part.of(ByteBuffer.wrap(whole).position(2 * third).asReadOnlyBuffer())
            };
            peer.send(parts);
            CompletableFuture.runAsync(() -> peer.send(parts)).join();
            assertEquals(0, file.position());
        }
        peer.send(ByteBuffer.wrap(whole, 0, 7), ByteBuffer.wrap(whole, 7, size - 7));
        world.closeAndCheck(peer);
        assertEquals(3, world.atServer.messages.size());
        world.atServer.messages.forEach(got -> assertArrayEquals(whole, got));
    }

    @ParameterizedTest
    @ValueSource(ints = {30, 900_000})
    void aFileThatCannotBeReadFailsOnlyThatSendCallOrReply(int size) throws IOException {
        Connection peer = world.connect();
        Path path = Files.write(folder.resolve("data"), message(size));
        FileChannel closed = FileChannel.open(path);
        closed.close();
        try (FileChannel file = FileChannel.open(path);
                FileChannel unreadable = FileChannel.open(path, WRITE)) {
            for (Part bad : List.of(Part.of(file, 1, size), Part.of(closed, 0, size), Part.of(unreadable, 0, size))) {
                assertBadBuffer(() -> peer.send(bad));
                assertBadBuffer(() -> peer.call(List.of(bad), PATIENCE));
                world.atServer.onCall = (request, call) -> {
                    assertBadBuffer(() -> call.reply(bad));
                    call.fail("the disk");
                };
                world.failure(peer.call(message(1), PATIENCE), ErrorCode.CALL_FAILED, "the disk");
            }
        }
        world.closeAndCheck(peer);
        assertEquals(List.of(), world.atServer.messages);
    }

    private static void assertBadBuffer(Executable use) {
        assertEquals(
                ErrorCode.BAD_BUFFER, assertThrows(WeftException.class, use).code());
    }

    @Test
    void partsThatAddUpToMoreThanAnIntAreTooLarge() throws IOException {
        Connection peer = world.connect();
        try (FileChannel file = FileChannel.open(Files.createFile(folder.resolve("data")))) {
            Part most = Part.of(file, 0, Integer.MAX_VALUE);
            assertEquals(
                    ErrorCode.MESSAGE_TOO_LARGE,
                    assertThrows(WeftException.class, () -> peer.send(most, most, Part.of(message(3))))
                            .code());
        }
    }

    @Test
    void aClaimStartsAsZerosAndOnlyACommittedOneIsSent() {
        Connection peer = world.connect();
        peer.tryClaim(40).put(0, message(40), 0, 40);
        Claim claim = peer.tryClaim(40)
                .putByte(0, (byte) 1)
                .putInt(1, 2)
                .putLong(5, 3)
                .put(13, message(9), 2, 7)
                .put(20, ByteBuffer.wrap(message(5)));
        assertThrows(IndexOutOfBoundsException.class, () -> claim.putLong(33, 0));
        assertThrows(IndexOutOfBoundsException.class, () -> claim.putByte(-1, (byte) 0));
        assertEquals(SendResult.SENT, claim.commit());
        assertThrows(IllegalStateException.class, claim::commit);
        assertEquals(SendResult.SENT, peer.tryClaim(Connection.MAX_CLAIM_SIZE).commit());
        assertThrows(IllegalArgumentException.class, () -> peer.tryClaim(Connection.MAX_CLAIM_SIZE + 1));
        peer.tryClaim(1);
        world.closeAndCheck(peer);

        ByteBuffer expected = ByteBuffer.allocate(40).put((byte) 1).putInt(2).putLong(3);
        expected.put(message(9), 2, 7).put(message(5));
        assertEquals(expected.clear(), ByteBuffer.wrap(world.atServer.messages.get(0)));
        assertArrayEquals(new byte[Connection.MAX_CLAIM_SIZE], world.atServer.messages.get(1));
        assertEquals(2, world.atServer.messages.size());
    }

    @Test
    void aClaimThatIsOverCannotTouchTheConnectionsMemory() {
        Connection peer = world.connect();
        Claim claim = peer.tryClaim(8);
        CompletableFuture.runAsync(() -> assertThrows(IllegalStateException.class, () -> claim.putLong(0, 1)))
                .join();
        peer.send(message(8));
        assertThrows(IllegalStateException.class, () -> claim.putLong(0, 1));
        assertThrows(IllegalStateException.class, claim::commit);
        world.until(() -> world.atServer.messages.size() == 1);
        assertArrayEquals(message(8), world.atServer.messages.get(0));

        Claim last = peer.tryClaim(8);
        peer.abort("enough");
        world.awaitNoMemory();
        assertThrows(IllegalStateException.class, () -> last.putLong(0, 1));
        assertNull(peer.tryClaim(8));
    }

    @Test
    void aRefusedClaimIsFollowedByOnWritable() {
        Connection peer = world.connect("send-buffer=64KiB");
        int sent = 0;
        for (Claim next = peer.tryClaim(1000); next != null; next = peer.tryClaim(1000)) {
            next.commit();
            assertTrue(++sent < 100);
        }
        world.until(() -> world.atClient.events.contains("writable"));
        Claim claim = peer.tryClaim(1000);
        CompletableFuture.runAsync(peer::close).join();
        assertEquals(SendResult.CLOSED, claim.commit());
        world.closeAndCheck(peer);
        assertEquals(sent, world.atServer.messages.size());
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 32_768, 600_000})
    void aRetainedMessageOutlivesItsConnectionAndCountsUntilItsLastHolderCloses(int size) {
        Connection peer = world.connect();
        retainAll();
        peer.send(message(size));
        world.until(() -> kept.size() == 1);
        world.atServer.alsoOnMessage = (from, message) -> {};
        peer.send(new byte[size]);
        world.await(peer.close());
        world.run(100);

        Payload first = kept.get(0);
        Payload payload = first.retain();
        first.close();
        first.close();
        for (Executable use : List.<Executable>of(first::size, first::buffers, first::retain, first::toByteArray)) {
            assertThrows(IllegalStateException.class, use);
        }
        assertTrue(world.server.bufferedBytes() >= size);
        ByteBuffer expected = ByteBuffer.wrap(message(size));
        int across = Math.min(size - Long.BYTES, (256 << 10) - 3);
        assertEquals(expected.getLong(across), payload.getLong(across));
        assertEquals(expected.getInt(across), payload.getInt(across));
        assertThrows(IndexOutOfBoundsException.class, () -> payload.getByte(size));
        assertEquals((size - 1) / (256 << 10) + 1, payload.buffers().size());
        for (ByteBuffer view : payload.buffers()) {
            assertTrue(view.isReadOnly());
            assertEquals(size > 32 << 10, view.isDirect(), "whether it is the memory that it arrived in");
            assertEquals(expected.slice(expected.position(), view.remaining()), view);
            expected.position(expected.position() + view.remaining());
        }
        assertEquals(0, expected.remaining());
        CompletableFuture.runAsync(payload::close).join();
        assertEquals(0, world.server.bufferedBytes());
    }

    @Test
    void aMessageStaysReadableInItsCallbackAfterItsPayloadIsClosed() {
        Connection peer = world.connect();
        world.atServer.alsoOnMessage = (from, message) -> {
            message.retain().close();
            from.send(new byte[300_000]);
            assertArrayEquals(message(300_000), message.toByteArray());
        };
        peer.send(message(300_000));
        world.until(() -> world.atClient.messages.size() == 1);
        world.closeAndCheck(peer);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void retainingMuchSlowsThatConnectionAloneUntilItLetsGo(boolean onlyReceives) {
        world.serve("max-buffered-bytes=4MiB");
        Connection peer = world.connect();
        if (onlyReceives) {
            world.accepted().shutdownOutput();
        }
        retainAll();
        IntStream.range(0, 40).forEach(i -> peer.send(message(200_000)));
        world.run(1000);
        int held = kept.size();
        assertTrue(world.server.bufferedBytes() < 4 << 20, world.server.bufferedBytes() + " bytes are held");

        world.connectAgain().send(message(5));
        assertTrue(world.until(() -> kept.size() == held + 1) < 10);
        world.until(() -> {
            kept.forEach(Payload::close);
            return kept.size() == 41;
        });
    }

    @Test
    void closeDeliversTheRestHoweverMuchIsRetained() {
        world.serve("max-buffered-bytes=1MiB");
        Connection peer = world.connect();
        retainAll();
        IntStream.range(0, 10).forEach(i -> peer.send(message(200_000)));
        world.run(1000);
        assertTrue(kept.size() < 10);
        world.await(world.accepted().close());
        assertEquals(10, kept.size());
    }

    @Test
    void aDroppedPayloadIsRefundedAndItsViewsKeepTheirBytes() {
        Connection peer = world.connect();
        List<ByteBuffer> views = new ArrayList<>();
        world.atServer.alsoOnMessage =
                (from, message) -> views.addAll(message.retain().buffers());
        peer.send(message(200_000));
        world.until(() -> !views.isEmpty());
        world.until(() -> {
            System.gc();
            return world.server.bufferedBytes() < 100_000;
        });
        peer.send(new byte[200_000]);
        world.until(() -> views.size() == 2);
        assertEquals(ByteBuffer.wrap(message(200_000)), views.get(0));
    }
}
