package dev.weft.core.memory;

import dev.weft.Block;
import dev.weft.ErrorCode;
import dev.weft.WeftException;
import dev.weft.spi.Allocation;
import dev.weft.spi.MemoryAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A node's open blocks, as its plugins see them. Any thread. */
public final class Allocations {
    private final Set<BlockMemory> open = new LinkedHashSet<>();
    private volatile @Nullable List<Allocation> snapshot;
    private boolean isClosed;

    /** Returns a block from the first of {@code allocators} that has one, or else from the JVM. It may block. */
    public Block allocate(long size, List<MemoryAllocator> allocators) {
        if (size <= 0) {
            throw new IllegalArgumentException("a block needs at least one byte, not " + size);
        }
        BlockMemory memory = allocators.stream()
                .flatMap(allocator -> allocator.allocate(size).stream())
                .findFirst()
                .map(source -> new BlockMemory(source.segments(), source))
                .orElseGet(() -> new BlockMemory(direct(size), null));
        if (add(memory)) {
            memory.whenClosed(() -> remove(memory));
        } else {
            memory.close();
        }
        return new DirectBlock(memory);
    }

    /** Returns the same list until it is out of date. */
    public List<Allocation> list() {
        List<Allocation> known = snapshot;
        return known != null ? known : takeSnapshot();
    }

    /** Has the plugins drop what they keep. The blocks stay usable as plain memory. */
    public void close() {
        List<BlockMemory> all;
        synchronized (this) {
            isClosed = true;
            all = List.copyOf(open);
        }
        all.forEach(BlockMemory::close);
    }

    private synchronized List<Allocation> takeSnapshot() {
        List<Allocation> known = snapshot;
        if (known == null) {
            known = List.copyOf(open);
            snapshot = known;
        }
        return known;
    }

    private synchronized boolean add(BlockMemory memory) {
        snapshot = null;
        return !isClosed && open.add(memory);
    }

    private synchronized void remove(BlockMemory memory) {
        open.remove(memory);
        snapshot = null;
    }

    private static List<ByteBuffer> direct(long size) {
        List<ByteBuffer> segments = new ArrayList<>();
        try {
            for (long left = size; left > 0; left -= Block.SEGMENT_SIZE) {
                segments.add(ByteBuffer.allocateDirect((int) Math.min(left, Block.SEGMENT_SIZE)));
            }
        } catch (OutOfMemoryError e) {
            throw new WeftException(
                    ErrorCode.LIMIT,
                    "there is no room for a block of " + size + " bytes; see -XX:MaxDirectMemorySize",
                    e);
        }
        return segments;
    }
}
