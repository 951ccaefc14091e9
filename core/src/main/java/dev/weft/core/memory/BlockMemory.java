package dev.weft.core.memory;

import dev.weft.spi.Allocation;
import dev.weft.spi.MemoryAllocator;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The memory of a {@link DirectBlock}, as plugins see it. Any thread. */
final class BlockMemory implements Allocation {
    private static final Logger LOG = LoggerFactory.getLogger(BlockMemory.class);

    private final List<ByteBuffer> segments;
    private final MemoryAllocator.@Nullable Memory source;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    BlockMemory(List<ByteBuffer> segments, MemoryAllocator.@Nullable Memory source) {
        this.segments = List.copyOf(segments);
        this.source = source;
        if (source != null) {
            whenClosed(source::close);
        }
    }

    @Override
    public List<ByteBuffer> segments() {
        return segments;
    }

    @Override
    public MemoryAllocator.@Nullable Memory source() {
        return source;
    }

    @Override
    public void whenClosed(Runnable action) {
        closed.thenRun(action).exceptionally(failure -> {
            LOG.warn("A transport failed to release a block", failure);
            return null;
        });
    }

    void close() {
        closed.complete(null);
    }
}
