package dev.weft.spi;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.function.Consumer;

/** What a worker gives to its ports. Only Weft implements this interface. */
public interface PortContext {
    /**
     * Adds a non-blocking channel to the worker's selector. {@code onReady} then runs on the worker whenever one of the
     * key's interests is ready. The key's attachment is Weft's. Worker's thread only.
     */
    SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady) throws IOException;

    /** Returns false if the worker always spins, so that a port need not pay for a way to wake it. Any thread. */
    default boolean maySleep() {
        return true;
    }

    /** Ends the worker's sleep. Any thread. */
    void wake();

    /** Runs {@code task} on the worker soon, unless the node has closed. Any thread. */
    void execute(Runnable task);

    /** Runs slow work, such as setting up a ring, off the worker. Any thread. */
    void executeBlocking(Runnable task);

    /** Returns the node's monotonic clock. Any thread. */
    long nanoTime();
}
