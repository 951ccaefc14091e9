package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.NodeBuilder;
import dev.weft.it.harness.Wait;
import dev.weft.testkit.TransportContract;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The contract by LID, with path bits, unequal MTUs, a second partition, and so few buffers that they run out. */
class InfinibandDoubleContractTest extends TransportContract {
    private int objectsBefore;

    @Override
    protected String transport() {
        return "ib";
    }

    @Override
    protected String listenUri() {
        return "ib://hca1:1";
    }

    @Override
    protected void configure(Side side, NodeBuilder builder) {
        InfinibandDouble.attach(builder, side == Side.LISTENER ? "hca1" : "hca0");
        builder.set("ib.receive-depth", "8").set("ib.send-buffers", "16").set("ib.read-buffers", "2");
        if (side == Side.DIALLER) {
            builder.set("ib.path-bits", "3").set("ib.send-depth", "8");
        }
    }

    @BeforeEach
    void countObjects() {
        objectsBefore = InfinibandDouble.objects();
    }

    @AfterEach
    void everythingWasReleased() {
        Wait.until(
                () -> InfinibandDouble.objects() == objectsBefore,
                () -> InfinibandDouble.objects() - objectsBefore + " verbs objects are left");
        assertEquals(0, InfinibandDouble.bytesOpenToPeers());
    }
}
