package dev.weft.spi;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** A {@link Transport} whose peers reach memory faster if it comes from the transport. Any thread. */
public interface MemoryAllocator {
    /** Returns {@code size} bytes of zeros for {@link dev.weft.Node#allocate}, or nothing: Weft then takes the JVM's. It may block. */
    Optional<Memory> allocate(long size);

    /** Memory of a plugin's. */
    interface Memory {
        /**
         * Returns big-endian direct buffers, each of {@link dev.weft.Block#SEGMENT_SIZE} bytes but for the last, that start
         * at a multiple of eight. Each keeps its bytes, and cannot fault, for as long as it or a view of it is reachable.
         */
        List<ByteBuffer> segments();

        /** Releases all but what views need. Called once, perhaps after the transport has been closed. */
        void close();
    }
}
