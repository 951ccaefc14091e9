package dev.weft.testkit;

import dev.weft.NodeBuilder;

class MemoryStreamContractTest extends TransportContract {
    private final MemoryTransport network = MemoryTransport.streams("mem");

    @Override
    protected String transport() {
        return "mem";
    }

    @Override
    protected String listenUri() {
        return "mem://alpha";
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        network.faults().largestPiece(20_000);
        builder.provider(network);
    }
}
