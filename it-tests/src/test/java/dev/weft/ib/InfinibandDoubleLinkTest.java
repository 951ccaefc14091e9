package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.PathReport;
import dev.weft.TransportStatus;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.it.harness.Wait;
import dev.weft.spi.Binding;
import dev.weft.testkit.MemoryTransport;
import dev.weft.verbs.AsyncEvent;
import dev.weft.verbs.Device;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class InfinibandDoubleLinkTest extends LinkChecks {
    @Override
    ObservedIb attach(NodeBuilder builder, int adapter) {
        return InfinibandDouble.attach(builder, "hca" + adapter);
    }

    @Override
    Device openDevice() throws IOException {
        return open(InfinibandDouble.library(), "hca0");
    }

    @AfterEach
    void resetDouble() {
        InfinibandDouble.dropLargerThan(-1);
        InfinibandDouble.silence("");
    }

    @Test
    void aLinkGoesOnWhileCutOffPeersPinEverySharedBuffer() throws IOException {
        int objectsBefore = InfinibandDouble.objects();
        Side dialler = rig.side(builder -> attach(builder.set("ib.send-buffers", "8"), 1));
        Side cutOff = side(0);
        Side healthy = side(1);
        End end = rig.connect(dialler, healthy, healthy.listen());
        List<End> stuck = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            stuck.add(rig.connect(dialler, cutOff, cutOff.listen()));
        }
        InfinibandDouble.silence("hca0");
        stuck.forEach(each -> assertFalse(each.offer(random(100_000))));
        Buffers buffers = dialler.adapter().buffers;
        rig.until(() -> !buffers.sends.allows(0));

        for (End from : List.of(end, end.other)) {
            ByteBuffer bytes = random(50_000);
            rig.until(() -> from.offer(bytes));
            rig.until(() -> from.other.received.size() == 50_000);
            assertEquals(bytes.rewind(), ByteBuffer.wrap(from.other.received.toByteArray()));
        }

        assertFalse(buffers.sends.allows(0));
        rig.close();
        assertTrue(InfinibandDouble.objects() <= objectsBefore);
    }

    @Test
    void aLinkThatFailsGivesBackItsReceiveBuffers() throws IOException {
        Side listener = side(1);
        End end = rig.connect(side(0), listener, listener.listen());
        Buffers.Pool pool = listener.adapter().buffers.receives;
        rig.until(() -> end.offer(random(50_000)) && !pool.allows(250));

        ((IbLink) end.other.link).fail(new IOException("broken"));

        rig.until(() -> pool.allows(255));
    }

    @Test
    void lostRequestsAndAcceptancesAreRepeatedAndMakeOneLink() throws IOException {
        Side listener = side(1);
        Side dialler = side(0);
        Binding binding = listener.listen();
        // Two requests, and then the acceptance of the third.
        InfinibandDouble.dropDatagrams(0b1011);
        End end = dialler.dial(binding);
        rig.until(() -> end.isConnected && !listener.accepted.isEmpty());
        assertEquals(1, listener.adapter().wireup().links().size());
    }

    @Test
    void aDatagramPairThatFailsIsRestarted() throws IOException {
        InfinibandDouble.failDatagrams(2);
        assertCarries(connect());
    }

    @Test
    void aPortThatGoesDownFailsItsLinksInWordsAndTellsThePeer() throws IOException {
        End end = connect();
        InfinibandDouble.raise("hca0", AsyncEvent.Type.PORT_ERR);
        rig.until(() -> end.failure != null && end.other.failure != null);
        assertEquals("hca0:1: the port went down", end.failure.getMessage());
        assertSays("the port went down", end.other.failure);
    }

    @Test
    void aFailedAdapterIsOpenedAfreshByTheNextDial() throws IOException {
        Side listener = side(1);
        Side dialler = side(0);
        Binding binding = listener.listen();
        End end = rig.connect(dialler, listener, binding);
        InfinibandDouble.raise("hca0", AsyncEvent.Type.DEVICE_FATAL);
        rig.until(() -> end.failure != null);
        assertSays("the adapter failed", end.failure);
        assertCarries(rig.connect(dialler, listener, binding));
    }

    @Test
    void aSendToAVanishedPeerFailsInWords() throws IOException {
        Side listener = side(1);
        End end = rig.connect(side(0), listener, listener.listen());
        InfinibandDouble.dropDatagrams(1);
        listener.adapter().wireup().links().forEach(IbLink::destroy);
        assertNull(end.failure);

        end.offer(random(1));

        rig.until(() -> end.failure != null);
        assertSays("the peer is gone or the path is cut (IBV_WC_RETRY_EXC_ERR)", end.failure);
        assertFalse(end.failure instanceof EOFException);
    }

    @Test
    void aPeerThatDestroysItsPairResetsTheLink() throws IOException {
        Side listener = side(1);
        End end = rig.connect(side(0), listener, listener.listen());
        listener.adapter().wireup().links().forEach(IbLink::destroy);
        rig.until(() -> end.failure != null);
        assertInstanceOf(EOFException.class, end.failure);
    }

    @Test
    void anAdapterWithoutPermissionSaysWhatToDo() {
        NodeBuilder builder = Weft.builder();
        InfinibandDouble.attach(builder, "locked");
        try (Node node = builder.open()) {
            TransportStatus status = node.describe().transports().get(0);
            assertFalse(status.available());
            String reason = status.interfaces().get(3).reason();
            assertTrue(reason.contains("Permission denied") && reason.contains("/dev/infiniband/uverbs*"), reason);
        }
    }

    @Test
    void aMissingLibrarySaysWhatToInstall() {
        NodeBuilder builder = Weft.builder();
        attach(builder, 0);
        try (Node node = builder.set("ib.library", "/nowhere/libibverbs.so.1").open()) {
            TransportStatus status = node.describe().transports().get(0);
            assertTrue(status.reason().contains("cannot load /nowhere/libibverbs.so.1"), status.reason());
            assertTrue(status.remedy().contains("libibverbs1"), status.remedy());
        }
    }

    @Test
    void aUriMustNameAUsablePort() {
        NodeBuilder builder = Weft.builder();
        attach(builder, 0);
        try (Node node = builder.open()) {
            assertSays("[hca0:1]", assertThrows(WeftException.class, () -> node.listen("ib://mlx5_0:1", (c, m) -> {})));
            assertSays(
                    "ib://ADAPTER", assertThrows(WeftException.class, () -> node.listen("ib://hca0/1", (c, m) -> {})));
        }
    }

    @Test
    void twoPortsThatDropLargePacketsGiveWayToASlowerPath() throws Exception {
        MemoryTransport slower = MemoryTransport.streams("mem");
        Supplier<Node> nodes = () -> {
            NodeBuilder builder = Weft.builder().set("transports", "ib,mem").provider(slower);
            InfinibandDouble.attach(builder, "hca0,hca1");
            return builder.set("probe-timeout", "1m").open();
        };
        try (Node listener = nodes.get();
                Node dialler = nodes.get()) {
            String peer = listener.listen("ib://hca0", (from, message) -> {}).peer();
            Connection connection = dialler.connect(peer, (from, message) -> {}).join();
            Wait.until(
                    () -> connection.path().transport().equals("ib"),
                    () -> dialler.reach(peer).join().toString());
            InfinibandDouble.dropLargerThan(1000);

            connection.send(new byte[100_000]).get(9, TimeUnit.SECONDS);

            assertEquals("mem", connection.path().transport());
        }
    }

    @Test
    void unconnectedFabricsWithOnePrefixArePlausibleAndThenGiveWayToTheNextPath() {
        MemoryTransport fallback = MemoryTransport.streams("mem");
        List<Node> nodes = Stream.of(0, 2)
                .map(adapter -> {
                    NodeBuilder builder = Weft.builder().set("transports", "ib,mem");
                    attach(builder, adapter);
                    return builder.provider(fallback).open();
                })
                .toList();
        PrintStream err = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
        try (Node dialler = nodes.get(0);
                Node listener = nodes.get(1)) {
            PathReport best =
                    dialler.reach(dialler.describe(), listener.describe()).get(0);
            assertEquals("ib PLAUSIBLE", best.transport() + " " + best.verdict());

            String peer = listener.listen("ib://hca2", (from, message) -> {}).peer();
            Connection connection = dialler.connect(peer, (from, message) -> {}).join();

            assertEquals("mem", connection.path().transport());
        } finally {
            System.setErr(err);
        }
        assertTrue(log.toString(StandardCharsets.UTF_8).contains("ib hca0:1"), log.toString(StandardCharsets.UTF_8));
    }
}
