package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.testkit.Faults;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandlersBufferTest {
    private static final int SIZE = 100_000;
    private static final int MARGIN = 7;

    @RegisterExtension
    final World world = new World();

    private final List<ByteBuffer> given = new ArrayList<>();
    private Connection peer;

    @BeforeEach
    void connect() {
        peer = world.connect("receive-window=64KiB");
        world.one.faults().largestPiece(999);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void messagesLandAtTheBuffersPositionsEvenThroughACut(boolean direct) {
        world.atServer.buffers = (from, size) -> give(size, direct);
        world.one.faults().cutAfter(SIZE / 2, Faults.Cut.LOUD);
        List<Integer> sizes = List.of(SIZE, 5, SIZE + 1, 0, SIZE + 2);
        sizes.forEach(size -> peer.send(message(size)));
        world.await(peer.close());

        assertFalse(world.one.faults().isCutPending());
        assertArrayEquals(sizes.stream().map(World::message).toArray(), world.atServer.messages.toArray());
        assertEquals(3, given.size());
        for (int i = 0; i < given.size(); i++) {
            assertEquals(MARGIN, given.get(i).position());
            assertEquals(withMargins(message(SIZE + i)), given.get(i).clear());
        }
    }

    @Test
    void aPauseHoldsTheFilledBufferBack() {
        world.atServer.buffers = (from, size) -> {
            from.pause();
            return give(size, true);
        };
        peer.send(message(40_000));
        world.await(peer.send(message(5)));
        assertEquals(List.of(), world.atServer.messages);

        world.accepted().resume();
        world.until(() -> world.atServer.messages.size() == 2);
        assertEquals(withMargins(message(40_000)), given.get(0).clear());
        assertArrayEquals(message(5), world.atServer.messages.get(1));
    }

    @Test
    void theBufferIsLeftAloneAfterTheClose() {
        world.atServer.buffers = (from, size) -> give(size, true);
        peer.send(message(10 * SIZE));
        world.until(() -> !given.isEmpty());
        world.accepted().abort("enough");
        world.until(() -> world.atServer.events.contains("ABORTED"));
        ByteBuffer room = given.get(0).clear();
        ByteBuffer atClose = ByteBuffer.allocate(room.capacity()).put(0, room, 0, room.capacity());

        world.run(2000);
        assertEquals(atClose, room);
        assertNotEquals(withMargins(message(10 * SIZE)), room);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBufferWithoutWritableRoomFailsTheConnection(boolean readOnly) {
        world.atServer.buffers =
                (from, size) -> readOnly ? ByteBuffer.allocate(size).asReadOnlyBuffer() : ByteBuffer.allocate(size - 1);
        world.failure(
                peer.send(message(10 * SIZE)),
                ErrorCode.PEER_ABORTED,
                "bufferFor threw java.lang.IllegalArgumentException");
        assertEquals(List.of("HANDLER_FAILED"), world.atServer.events);
    }

    private ByteBuffer give(int size, boolean direct) {
        int capacity = size + 2 * MARGIN;
        ByteBuffer buffer = direct ? ByteBuffer.allocateDirect(capacity) : ByteBuffer.allocate(capacity);
        given.add(buffer);
        return buffer.position(MARGIN);
    }

    private static ByteBuffer withMargins(byte[] message) {
        return ByteBuffer.allocate(message.length + 2 * MARGIN).put(MARGIN, message);
    }
}
