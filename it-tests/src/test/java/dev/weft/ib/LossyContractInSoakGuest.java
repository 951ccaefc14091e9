package dev.weft.ib;

import dev.weft.NodeBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class LossyContractInSoakGuest extends ContractInGuest {
    @BeforeAll
    static void loseTwoPercent() {
        SoftRoce.lose(2);
    }

    @AfterAll
    static void stopLosing() {
        SoftRoce.stopLosing();
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        super.configure(side, builder);
        builder.set("ib.remote-memory", "false");
    }

    /** Under loss, Soft-RoCE can kill a pair in the middle of a read, and the contract allows no broken link. */
    @Override
    protected boolean hasRemoteMemory() {
        return false;
    }

    @Override
    protected int largestMessage() {
        return 240_000;
    }
}
