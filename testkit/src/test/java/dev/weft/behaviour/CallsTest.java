package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Connection;
import dev.weft.Payload;
import java.time.Duration;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CallsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @RegisterExtension
    final World world = new World();

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 32_704, 32_705, 32_769, 262_145, 9_000_001})
    void aReplyComesBackWhole(int size) {
        Connection peer = world.connect();
        try (Payload reply = world.await(peer.call(World.message(size), PATIENCE))) {
            assertArrayEquals(World.message(size), reply.toByteArray());
        }
        world.await(peer.close());
        assertEquals(0, world.client.bufferedBytes() / 8192);
    }
}
