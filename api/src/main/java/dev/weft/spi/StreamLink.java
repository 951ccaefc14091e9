package dev.weft.spi;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Carries bytes reliably and in order, or fails. It never blocks. Worker's thread only. */
public interface StreamLink extends AutoCloseable {
    /**
     * Takes as many bytes as there is room for, and advances the position of {@code bytes}, a heap or direct buffer
     * that stays the caller's. If it leaves some, {@link LinkHandler#onWritable} must follow.
     *
     * @throws IOException if the link has failed; the caller then closes it. {@link LinkHandler#onFailed} says what
     *     its type means
     */
    void write(ByteBuffer bytes) throws IOException;

    /** Ends a batch of writes. What a link holds back to save work must leave now, or as soon as it can. */
    default void flush() throws IOException {}

    /** Returns the name of the interface that this link uses on this node. */
    String localDevice();

    /** Returns this end, readably. */
    String localAddress();

    /** Returns the other end, readably. */
    String remoteAddress();

    /**
     * Returns what all links from the other end's host have in common, such as its address without the port. Limits on
     * each source count by it.
     */
    default String remoteHost() {
        return remoteAddress();
    }

    /** Returns whether the other end is known to be in this network namespace. If the peer is not, a proxy is between. */
    default boolean isRemoteEndLocal() {
        return false;
    }

    /** Returns how many packets the link has sent again, if it knows. */
    default long retransmits() {
        return 0;
    }

    /**
     * Returns how many bytes outside the heap the link maps or allocates just by being open. Weft asks once, and counts them
     * against {@code max-buffered-bytes} until it closes the link. The kernel's socket buffers are not meant.
     */
    default int footprint() {
        return 0;
    }

    /**
     * Ends the link at once, and tells the peer if that is cheap. Bytes under way may be lost. No handler is called and
     * no lent buffer is touched after this returns. Closing twice is harmless.
     */
    @Override
    void close();
}
