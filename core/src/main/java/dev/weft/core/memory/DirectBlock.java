package dev.weft.core.memory;

import dev.weft.Block;
import dev.weft.Region;
import dev.weft.spi.MemoryRange;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A block outside the heap, which the collector frees once it is closed and no view is left. */
public final class DirectBlock implements Block {
    private final Set<Region> regions = new HashSet<>();
    private final long size;
    private volatile @Nullable Span views;

    /** Null once it is closed and its last region has ended. Under the lock of {@link #regions}. */
    private @Nullable BlockMemory memory;

    DirectBlock(BlockMemory memory) {
        Span whole = new Span(memory.segments().toArray(ByteBuffer[]::new));
        this.memory = memory;
        this.views = whole;
        this.size = whole.size();
    }

    /** Returns a range, for a region. */
    public MemoryRange range(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, size);
        synchronized (regions) {
            return new MemoryRange(List.of(open().slices(offset, length)), memory, offset, false);
        }
    }

    /** Makes {@code region} close with this block, and keeps the allocation open until it has {@code ended}. */
    public void closeWith(Region region, CompletableFuture<Void> ended) {
        synchronized (regions) {
            regions.add(region);
        }
        ended.thenRun(() -> forget(region));
        if (views == null) {
            region.close();
        }
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public ByteBuffer slice(long offset, int length) {
        Objects.checkFromIndexSize(offset, length, size);
        ByteBuffer[] slices = open().slices(offset, length);
        if (slices.length > 1) {
            throw new IndexOutOfBoundsException(
                    "a view of " + length + " bytes at " + offset + " would cross a multiple of " + SEGMENT_SIZE);
        }
        return slices[0];
    }

    @Override
    public void close() {
        List<Region> open;
        synchronized (regions) {
            views = null;
            open = List.copyOf(regions);
        }
        open.forEach(Region::close);
        releaseIfUnused();
    }

    private void forget(Region region) {
        synchronized (regions) {
            regions.remove(region);
        }
        releaseIfUnused();
    }

    private void releaseIfUnused() {
        BlockMemory unused = null;
        synchronized (regions) {
            if (views == null && regions.isEmpty()) {
                unused = memory;
                memory = null;
            }
        }
        if (unused != null) {
            unused.close();
        }
    }

    private Span open() {
        Span span = views;
        if (span == null) {
            throw new IllegalStateException("the block is closed");
        }
        return span;
    }
}
