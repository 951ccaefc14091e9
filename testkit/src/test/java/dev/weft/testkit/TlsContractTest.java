package dev.weft.testkit;

import dev.weft.NodeBuilder;

class TlsContractTest extends TransportContract {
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
        network.faults().largestPiece(side == Side.LISTENER ? 200_000 : 40_000);
        Identities.use(builder, side == Side.LISTENER ? "alpha" : "beta").provider(network);
    }

    @Override
    protected int largestMessage() {
        return 1 << 20;
    }

    @Override
    protected int messageCount() {
        return 500;
    }
}
