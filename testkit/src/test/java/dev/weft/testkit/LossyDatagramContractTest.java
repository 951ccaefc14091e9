package dev.weft.testkit;

import dev.weft.NodeBuilder;

class LossyDatagramContractTest extends TransportContract {
    private final MemoryTransport network = MemoryTransport.datagrams("lossy");

    @Override
    protected String transport() {
        return "lossy";
    }

    @Override
    protected String listenUri() {
        return "lossy://alpha";
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        network.faults().loss(0.05).duplication(0.02).reordering(0.02).corruption(0.01);
        builder.provider(network);
    }

    @Override
    protected int largestMessage() {
        return 2 << 20;
    }

    @Override
    protected int messageCount() {
        return 1_500;
    }
}
