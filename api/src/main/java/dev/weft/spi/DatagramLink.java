package dev.weft.spi;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Sends packets to one remote endpoint, written in place. It never blocks. Worker's thread only. */
public interface DatagramLink extends AutoCloseable {
    /**
     * Lends the buffer for the next packet, with at least {@link DatagramEndpoint#maxDatagramSize} bytes remaining; its
     * position need not be 0. Returns null if the send queue is full, and Weft tries again soon. {@link #commit} follows
     * before any other call to the endpoint or its links.
     */
    @Nullable
    ByteBuffer claim() throws IOException;

    /** Sends the first {@code length} bytes of the claimed room, by {@link DatagramEndpoint#flush} at the latest. */
    void commit(int length) throws IOException;

    /** Returns the other end, readably. */
    String remoteAddress();

    /**
     * Returns what all endpoints on the other end's host have in common, such as its address without the port. Limits on
     * each source count by it.
     */
    default String remoteHost() {
        return remoteAddress();
    }

    /** Forgets the remote endpoint. */
    @Override
    default void close() {}
}
