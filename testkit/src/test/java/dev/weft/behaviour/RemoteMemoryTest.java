package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Region;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemoteMemoryTest {
    @RegisterExtension
    final World world = new World();

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 32_704, 32_705, 262_145, 9_000_001})
    void whatIsPutCanBeGot(int size) {
        Connection peer = world.connect();
        Block block = world.server.allocate(size + 24);
        Region region = world.accepted().share(block, Access.READ_WRITE);
        ByteBuffer bytes = ByteBuffer.wrap(World.message(size));
        world.await(peer.put(region.key(), 11, bytes));
        assertEquals(bytes, block.slice(11, size));

        ByteBuffer back = ByteBuffer.allocateDirect(size);
        world.await(peer.get(region.key(), 11, back));
        assertEquals(bytes, back);

        assertEquals(0, world.await(peer.fetchAdd(region.key(), 0, 5)));
        assertFalse(world.await(peer.compareAndSet(region.key(), 0, 4, 9)));
        assertTrue(world.await(peer.compareAndSet(region.key(), 0, 5, 9)));
        assertEquals(9, block.slice(0, 8).getLong());

        world.await(region.close());
        world.failure(peer.get(region.key(), 11, back), ErrorCode.ACCESS_DENIED, "may have been closed");
        world.await(peer.close());
    }
}
