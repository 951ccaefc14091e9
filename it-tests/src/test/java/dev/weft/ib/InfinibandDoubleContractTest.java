package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.NodeBuilder;
import dev.weft.it.harness.Wait;
import dev.weft.testkit.TransportContract;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;

/** The contract on each driver family's profile, with unequal MTUs. No send may find its receiver not ready. */
class InfinibandDoubleContractTest {
    /** Also with path bits, and so few buffers that they run out. */
    @Nested
    class Mlx5 extends Family {
        Mlx5() {
            super("mlx5");
        }

        @Override
        protected boolean hasRemoteMemory() {
            return true;
        }

        @Override
        protected void configure(Side side, NodeBuilder builder) {
            super.configure(side, builder);
            builder.set("ib.receive-depth", "8").set("ib.send-buffers", "16").set("ib.read-buffers", "2");
            if (side == Side.DIALLER) {
                builder.set("ib.path-bits", "3").set("ib.send-depth", "8");
            }
        }
    }

    @Nested
    class Rdmavt extends Family {
        Rdmavt() {
            super("rdmavt");
        }
    }

    @Nested
    class BnxtRe extends Family {
        BnxtRe() {
            super("bnxt_re");
        }
    }

    @Nested
    class Irdma extends Family {
        Irdma() {
            super("irdma");
        }
    }

    abstract static class Family extends TransportContract {
        private final String name;
        private int objectsBefore;
        private int stallsBefore;

        Family(String name) {
            this.name = name;
        }

        @Override
        protected String transport() {
            return "ib";
        }

        @Override
        protected String listenUri() {
            return "ib://" + name + "_1:1";
        }

        @Override
        protected void configure(Side side, NodeBuilder builder) {
            InfinibandDouble.attach(builder, name + (side == Side.LISTENER ? "_1" : "_0"));
        }

        @BeforeEach
        void count() {
            objectsBefore = InfinibandDouble.objects();
            stallsBefore = InfinibandDouble.stalls();
        }

        @AfterEach
        void nothingStalledAndEverythingWasReleased() {
            assertEquals(stallsBefore, InfinibandDouble.stalls(), "not-ready stalls");
            Wait.until(
                    () -> InfinibandDouble.objects() == objectsBefore,
                    () -> InfinibandDouble.objects() - objectsBefore + " verbs objects are left");
            assertEquals(0, InfinibandDouble.bytesOpenToPeers());
        }
    }
}
