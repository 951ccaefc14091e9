package dev.weft;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * A message or a reply that is the application's until it is closed. Any thread may read it. Unless it is a small reply, it
 * counts against the node's memory, so close it; one that is only dropped counts until the collector finds it. Once it is
 * closed, every method but {@link #close} throws {@link IllegalStateException}. Only Weft implements this interface.
 */
public interface Payload extends Message, AutoCloseable {
    /**
     * Returns new read-only views that together hold the bytes, in order and without a copy. There is one for every 256 KiB.
     * Once the payload is closed they may show other bytes.
     */
    List<ByteBuffer> buffers();

    /** Gives the memory back. Closing twice is harmless. */
    @Override
    void close();
}
