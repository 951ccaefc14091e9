package dev.weft.spi;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a shared region.
 *
 * @param segments direct buffers, whole and in order, none empty; read-only ones if the region is. Leave their positions alone
 * @param allocation the block that they lie in, if the application shared one
 * @param offset where they start in {@code allocation}, or else zero
 * @param mapsFile whether they map a file: its pages may be on disk, and it may be truncated at any time
 */
public record MemoryRange(
        List<ByteBuffer> segments, @Nullable Allocation allocation, long offset, boolean mapsFile) {
    /** Returns the number of bytes. */
    public long size() {
        return segments.stream().mapToLong(ByteBuffer::capacity).sum();
    }
}
