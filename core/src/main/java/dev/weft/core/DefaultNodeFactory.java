package dev.weft.core;

import dev.weft.NodeBuilder;
import dev.weft.spi.NodeFactory;

/** The service through which {@link dev.weft.Weft} finds this module. */
public final class DefaultNodeFactory implements NodeFactory {
    @Override
    public NodeBuilder newBuilder() {
        return new DefaultNodeBuilder();
    }
}
