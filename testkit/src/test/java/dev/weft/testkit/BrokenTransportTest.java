package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.NodeBuilder;
import dev.weft.testkit.TransportContract.Side;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** The contract suite fails a transport that breaks the contract. */
class BrokenTransportTest {
    private final MemoryTransport network = MemoryTransport.streams("mem");
    private final MemoryTransport other = MemoryTransport.streams("other");
    private String transports = "mem";
    private Duration patience = Duration.ofSeconds(60);
    private final TransportContract contract = new TransportContract() {
        @Override
        protected boolean hasRemoteMemory() {
            return true;
        }

        @Override
        protected Duration patience() {
            return patience;
        }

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
            builder.provider(network)
                    .provider(other)
                    .set("transports", transports)
                    .set("path-timeout", "30s")
                    .set("close-timeout", "1s");
        }
    };
    private final Rig rig = new Rig(contract);

    @AfterEach
    void takeDown() throws InterruptedException {
        rig.takeDown(false);
    }

    private static void assertFailsWith(String cause, Executable check) {
        String message = assertThrows(AssertionError.class, check).getMessage();
        assertTrue(message.contains(cause), message);
    }

    @Test
    void damagedBytesAreNoticed() {
        Rig.Pair pair = rig.connect();
        network.faults().corruption(1);
        pair.dialler().send(0, 10_000);
        assertFailsWith("message 0 of 10000 bytes", () -> pair.acceptor().expect(0, 10_000));
    }

    @Test
    void aBrokenLinkIsNoticedThoughTheSessionHidesIt() {
        Rig.Pair pair = rig.connect();
        network.faults().cutAfter(50, Faults.Cut.LOUD);
        rig.await(pair.dialler().send(0, 100));
        pair.acceptor().expect(0, 100);
        assertFailsWith("links that broke", () -> rig.takeDown(true));
    }

    @Test
    void aPathOnAnotherTransportIsNoticed() {
        transports = "other,mem";
        assertFailsWith("the dialler's transport", rig::connect);
    }

    @Test
    void aLinkThatOnlyClaimsRemoteMemoryIsNoticed() {
        rig.connect();
        patience = Duration.ofMillis(600);
        assertThrows(AssertionError.class, () -> contract.aLinkWithRemoteMemoryNeedsNothingOfTheOwnersWorker(rig));
    }
}
