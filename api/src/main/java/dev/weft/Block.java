package dev.weft;

import java.nio.ByteBuffer;

/** Memory from {@link Node#allocate}, which may exceed 2 GiB. Any thread. Only Weft implements this interface. */
public interface Block extends AutoCloseable {
    /** No view crosses a multiple of this. */
    int SEGMENT_SIZE = 1 << 30;

    /** Returns the length in bytes. */
    long size();

    /**
     * Returns a new view of a range. It stays safe to use for as long as it is reachable, also after {@link #close}.
     *
     * @throws IndexOutOfBoundsException if the range is outside the block, or crosses a multiple of {@link #SEGMENT_SIZE}
     * @throws IllegalStateException if the block is closed
     */
    ByteBuffer slice(long offset, int length);

    /** Starts to close the regions that share it. The memory is freed once no view is reachable. Closing twice is harmless. */
    @Override
    void close();
}
