package dev.weft.examples;

import dev.weft.NodeBuilder;
import dev.weft.testkit.TransportContract;

class UdpContractTest extends TransportContract {
    @Override
    protected String transport() {
        return "udp";
    }

    @Override
    protected String listenUri() {
        return "udp://lo";
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        builder.provider(new UdpProvider());
    }
}
