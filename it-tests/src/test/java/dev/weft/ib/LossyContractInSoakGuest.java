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
        // Under loss, this driver often kills a pair in the middle of a read, and the contract allows no broken link.
        if (System.getProperty("os.version").startsWith("6.12.")) {
            builder.set("ib.lend-threshold", "1 GiB");
        }
    }

    @Override
    protected int largestMessage() {
        return 240_000;
    }
}
