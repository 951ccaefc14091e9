package dev.weft.core.memory;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private static final int LARGE = 256 << 10;
    private static final int SMALL = 32 << 10;

    @Test
    void idleChunksMakeWayForOtherSizesOnlyAsFarAsTheLimitDemands() {
        BufferPool pool = new BufferPool(() -> 4L * BufferPool.footprint(LARGE), Long.MAX_VALUE);
        List<Chunk> first = take(pool, 4, LARGE);
        first.forEach(pool::give);

        take(pool, LARGE / SMALL + 1, SMALL).forEach(pool::give);

        assertEquals(2, take(pool, 4, LARGE).stream().filter(first::contains).count(), "chunks that were kept");
    }

    private static List<Chunk> take(BufferPool pool, int count, int size) {
        return Stream.generate(() -> pool.take(size)).limit(count).toList();
    }
}
