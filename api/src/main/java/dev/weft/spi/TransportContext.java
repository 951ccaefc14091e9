package dev.weft.spi;

import dev.weft.Settings;
import java.util.List;

/** What a node gives to its plugins. Any thread may use it. Only Weft implements this interface. */
public interface TransportContext {
    /** Returns the node's settings, which include those that the plugin declared. */
    Settings settings();

    /** Returns the host inventory. */
    Host host();

    /**
     * Returns whether the setting {@code interfaces} allows an interface of this name on that network device's wire.
     * Weft applies the setting to every description; only a plugin that must choose among several wires need ask. It
     * may block briefly.
     */
    default boolean allows(String device, String wire) {
        return true;
    }

    /** Returns the node's open blocks. It is the same list, which never changes, until one is allocated or closed. */
    default List<Allocation> allocations() {
        return List.of();
    }

    /** Returns the node's monotonic clock. Use it instead of {@link System#nanoTime}, so that simulations work. */
    long nanoTime();
}
