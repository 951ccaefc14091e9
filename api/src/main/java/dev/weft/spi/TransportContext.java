package dev.weft.spi;

import dev.weft.Settings;

/** What a node gives to its plugins. Any thread may use it. Only Weft implements this interface. */
public interface TransportContext {
    /** Returns the node's settings, which include those that the plugin declared. */
    Settings settings();

    /** Returns the host inventory. */
    Host host();

    /** Returns the node's monotonic clock. Use it instead of {@link System#nanoTime}, so that simulations work. */
    long nanoTime();
}
