package dev.weft.ib;

import dev.weft.NodeBuilder;
import dev.weft.testkit.TransportContract;

class ContractInGuest extends TransportContract {
    @Override
    protected String transport() {
        return "ib";
    }

    @Override
    protected String listenUri() {
        return "ib://rxe1:1";
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        SoftRoce.attach(builder, side == Side.LISTENER ? 1 : 0);
        // So that buffers of a size that emulation can afford are registered.
        builder.set("ib.lend-threshold", "32 KiB");
        // An emulated adapter can take longer than the default to move one frame.
        builder.set("suspect-timeout", "1m");
        // A connect to the listener's second worker takes a second link, and stays on the first if that is late.
        // Emulation uses half of the default for it, and more on a busy host.
        builder.set("path-timeout", "20s");
    }

    @Override
    protected boolean hasRemoteMemory() {
        return true;
    }

    @Override
    protected int largestMessage() {
        return 600_000;
    }

    @Override
    protected int messageCount() {
        return 200;
    }
}
