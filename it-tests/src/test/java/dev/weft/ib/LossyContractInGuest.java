package dev.weft.ib;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class LossyContractInGuest extends ContractInGuest {
    @BeforeAll
    static void loseTwoPercent() {
        SoftRoce.lose(2);
    }

    @AfterAll
    static void stopLosing() {
        SoftRoce.stopLosing();
    }

    @Override
    protected int largestMessage() {
        return 240_000;
    }
}
