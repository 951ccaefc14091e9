package dev.weft.ib;

import static dev.weft.ib.LinkChecks.assertSays;
import static dev.weft.ib.LinkChecks.random;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.TransportStatus;
import dev.weft.Weft;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.Transport;
import dev.weft.verbs.AsyncEvent;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What real drivers do and Soft-RoCE does not, on the verbs double. */
class DriverQuirksTest {
    private final LinkRig rig = new LinkRig();

    private Side side(String adapter) throws IOException {
        return rig.side(builder -> InfinibandDouble.attach(builder, adapter));
    }

    @AfterEach
    void closeRig() {
        InfinibandDouble.timeLookupsOut(true);
        rig.close();
    }

    @Test
    void anAdapterWithoutDatagramPairsIsListedAsUnusable() {
        NodeBuilder builder = Weft.builder();
        InfinibandDouble.attach(builder, "qedr_0");
        try (Node node = builder.open()) {
            TransportStatus status = node.describe().transports().get(0);
            assertFalse(status.available());
            String reason = status.interfaces().get(0).reason();
            assertTrue(reason.contains("no datagram queue pairs"), reason);
        }
    }

    /** Enough messages to go round the send queue several times, in a link's slots and in shared buffers. */
    @ParameterizedTest
    @CsvSource({"rdmavt, 10", "rdmavt, 129", "pvrdma, 10", "pvrdma, 128"})
    void anAdapterThatIgnoresTheInlineFlagSendsTheRightBytes(String family, int size) throws IOException {
        Side dialler = side(family + "_0");
        Side listener = side(family + "_1");
        End end = rig.connect(dialler, listener, listener.listen());
        ByteBuffer bytes = random(300 * size);

        for (int sent = 0; sent < bytes.limit(); sent += size) {
            ByteBuffer piece = bytes.slice(sent, size);
            rig.until(() -> end.offer(piece));
        }

        rig.until(() -> end.other.received.size() == bytes.limit());
        assertEquals(bytes, ByteBuffer.wrap(end.other.received.toByteArray()));
        // No later request comes, so these must have asked for the completion that frees all 128 buffers.
        rig.until(() -> dialler.adapter().buffers.sends.allows(127));
    }

    @Test
    void eitherEndsMtuSettingHolds() throws IOException {
        Side plain = side("irdma_1");
        Side lowered = rig.side(builder -> InfinibandDouble.attach(builder.set("ib.mtu", "512"), "irdma_0"));
        rig.connect(side("irdma_0"), plain, plain.listen());
        assertEquals(1024, InfinibandDouble.lastPathMtu());
        rig.connect(lowered, plain, plain.listen());
        assertEquals(512, InfinibandDouble.lastPathMtu());
        rig.connect(plain, lowered, lowered.listen());
        assertEquals(512, InfinibandDouble.lastPathMtu());
    }

    @Test
    void aVlansMtuHoldsThoughItsPortsIsLarger(@TempDir Path root) throws IOException {
        Path port = InfinibandDouble.writePort(root, "irdma_0", "0x10");
        Files.writeString(
                Files.createDirectories(port.resolve("gid_attrs/ndevs")).resolve("0"), "eth0.7");
        Files.writeString(
                Files.createDirectories(root.resolve("sys/class/net/eth0.7")).resolve("mtu"), "1500");
        Side onVlan = rig.side(
                builder -> InfinibandDouble.attach(builder.set("host.root", root.toString()), "irdma_0", root));
        Side jumbo = side("irdma_0");
        assertEquals(4096, jumbo.device.mtu());

        rig.connect(jumbo, onVlan, onVlan.listen());

        assertEquals(1024, InfinibandDouble.lastPathMtu());
    }

    @Test
    void thePartitionTableIsReadAgainOnlyAfterAnEvent(@TempDir Path root) throws IOException {
        Path port = InfinibandDouble.writePort(root, "mlx5_0", "0x10");
        NodeBuilder builder = Weft.builder();
        ObservedIb provider = InfinibandDouble.attach(builder, "mlx5_0", root);
        try (Node node = builder.open()) {
            assertTrue(node.describe().transports().get(0).available());
            Files.writeString(port.resolve("pkeys/1"), "0x8043");
            assertEquals("0x7fff,0x8042", partitionKeys(provider.transport()));

            InfinibandDouble.raise("mlx5_0", AsyncEvent.Type.PKEY_CHANGE);

            assertEquals("0x7fff,0x8043", partitionKeys(provider.transport()));
        }
    }

    private static String partitionKeys(Transport transport) throws IOException {
        return transport.interfaces().get(0).properties().get("partitionKeys");
    }

    /** Returns a listener's address at 10.9.0.{@code host}. */
    private static Address movedTo(Binding binding, int host) {
        IbAddress real = IbAddress.unpack(binding.addresses().get(0).bytes());
        Gid gid = new Gid(0, (real.gids().get(0).id() & ~0xff) | host, 2);
        return new Address(
                "irdma_1:1",
                new IbAddress(0, 0, List.of(gid), real.partitions(), real.mtus(), false, real.listener()).pack());
    }

    /** The rig runs a node's blocking work on the test's own thread, so none of it may wait for these peers. */
    @Test
    void peersThatDoNotAnswerHoldUpNoOtherDialAndCostOneLookupEach() throws IOException {
        Side listener = side("irdma_1");
        Side dialler = side("irdma_0");
        Binding binding = listener.listen();
        InfinibandDouble.timeLookupsOut(false);
        List<End> hopeless = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            hopeless.add(dialler.dial(movedTo(binding, 100 + i % 12)));
        }
        rig.until(() -> InfinibandDouble.lookupsWaiting() == 12);

        rig.connect(dialler, listener, binding);

        assertEquals(12, InfinibandDouble.lookupsWaiting());
        hopeless.forEach(end -> assertNull(end.failure));
        InfinibandDouble.timeLookupsOut(true);
        rig.until(() -> hopeless.stream().allMatch(end -> end.failure != null));
        assertSays("finds no way to 10.9.0.100", hopeless.get(0).failure);
    }

    @Test
    void lookupsPastTheLimitWaitAndThoseOfDialsThatWereCalledOffAreDropped() throws IOException {
        Side listener = side("irdma_1");
        Side dialler = side("irdma_0");
        Binding binding = listener.listen();
        InfinibandDouble.timeLookupsOut(false);
        for (int i = 0; i < Lookups.MOST_AT_ONCE; i++) {
            dialler.dial(movedTo(binding, 100 + i));
        }
        int before = InfinibandDouble.handlesMade();
        dialler.dial(movedTo(binding, 0x10)).link.close();
        End last = dialler.dial(binding);
        rig.until(() -> InfinibandDouble.lookupsWaiting() == Lookups.MOST_AT_ONCE);
        assertEquals(before, InfinibandDouble.handlesMade());

        InfinibandDouble.timeLookupsOut(true);

        rig.until(() -> last.isConnected);
        assertEquals(2, InfinibandDouble.handlesMade() - before, "one for each end of the last link");
    }
}
