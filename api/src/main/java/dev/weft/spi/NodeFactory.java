package dev.weft.spi;

import dev.weft.NodeBuilder;

/** How {@link dev.weft.Weft} finds {@code weft-core}. Plugins do not implement it. */
public interface NodeFactory {
    /** Returns a new builder. Any thread. */
    NodeBuilder newBuilder();
}
