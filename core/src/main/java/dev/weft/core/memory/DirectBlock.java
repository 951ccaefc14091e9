package dev.weft.core.memory;

import dev.weft.Block;
import dev.weft.ErrorCode;
import dev.weft.Region;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A block in the JVM's direct memory, which the collector frees once no view is left. */
public final class DirectBlock implements Block {
    private final Set<Region> regions = new HashSet<>();
    private final long size;
    private volatile @Nullable Span memory;

    public DirectBlock(long size) {
        if (size <= 0) {
            throw new IllegalArgumentException("a block needs at least one byte, not " + size);
        }
        List<ByteBuffer> segments = new ArrayList<>();
        try {
            for (long left = size; left > 0; left -= SEGMENT_SIZE) {
                segments.add(ByteBuffer.allocateDirect((int) Math.min(left, SEGMENT_SIZE)));
            }
        } catch (OutOfMemoryError e) {
            throw new WeftException(
                    ErrorCode.LIMIT,
                    "there is no room for a block of " + size + " bytes; see -XX:MaxDirectMemorySize",
                    e);
        }
        this.size = size;
        this.memory = new Span(segments.toArray(ByteBuffer[]::new));
    }

    /** Returns a range, for a region. */
    public Span range(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, size);
        return new Span(open().slices(offset, length));
    }

    /** Makes {@code region} close with this block, unless it has {@code ended} by then. */
    public void closeWith(Region region, CompletableFuture<Void> ended) {
        synchronized (regions) {
            regions.add(region);
        }
        ended.thenRun(() -> forget(region));
        if (memory == null) {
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
        memory = null;
        List<Region> open;
        synchronized (regions) {
            open = List.copyOf(regions);
        }
        open.forEach(Region::close);
    }

    private void forget(Region region) {
        synchronized (regions) {
            regions.remove(region);
        }
    }

    private Span open() {
        Span span = memory;
        if (span == null) {
            throw new IllegalStateException("the block is closed");
        }
        return span;
    }
}
