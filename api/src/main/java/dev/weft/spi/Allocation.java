package dev.weft.spi;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one {@link dev.weft.Block}. It lives long, so a plugin may register or map it once and keep that. Any
 * thread. Only Weft implements this interface.
 */
public interface Allocation {
    /**
     * Returns its direct buffers, each of {@link dev.weft.Block#SEGMENT_SIZE} bytes but for the last. The memory is valid
     * while one of them or a view is reachable. They are shared, so leave their positions alone.
     */
    List<ByteBuffer> segments();

    /** Returns what a {@link MemoryAllocator} gave for it, or null if it is the JVM's own direct memory. */
    MemoryAllocator.@Nullable Memory source();

    /**
     * Runs {@code action}, on any thread, when the block or its node has been closed; at once if it has. A plugin then
     * drops what it keeps for the block, as soon as the accesses under way have ended.
     */
    void whenClosed(Runnable action);
}
