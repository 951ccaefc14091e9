package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.NodeBuilder;
import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.spi.Binding;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.Device;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.QueuePair;
import dev.weft.verbs.SendBatch;
import dev.weft.verbs.Verbs;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What links must do below the session, on the double and on Soft-RoCE alike. */
abstract class LinkChecks {
    final LinkRig rig = new LinkRig();

    /** Makes a node use the first or the second adapter. */
    abstract ObservedIb attach(NodeBuilder builder, int adapter);

    abstract Device openDevice() throws IOException;

    Side side(int adapter) throws IOException {
        return rig.side(builder -> attach(builder, adapter));
    }

    End connect() throws IOException {
        Side listener = side(1);
        return rig.connect(side(0), listener, listener.listen());
    }

    static ByteBuffer random(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        return ByteBuffer.allocateDirect(size).put(0, bytes);
    }

    static ByteBuffer onHeap(ByteBuffer direct) {
        return ByteBuffer.allocate(direct.remaining()).put(direct).flip();
    }

    void assertCarries(End from) {
        ByteBuffer bytes = random(100);
        int before = from.other.received.size();
        rig.until(() -> from.offer(bytes));
        rig.until(() -> from.other.received.size() == before + 100);
    }

    static void assertSays(String expected, Exception failure) {
        assertTrue(failure.getMessage().contains(expected), failure.getMessage());
    }

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @Test
    void largeAndSmallWritesKeepTheirOrderInBothDirectionsAtOnce() throws IOException {
        End end = connect();
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        List<ByteBuffer> writes = IntStream.of(1, 600_001, 5, 100_000, 8192, 8193, 128, 129)
                .mapToObj(size -> size % 3 == 1 ? onHeap(random(size)) : random(size))
                .toList();
        for (ByteBuffer bytes : writes) {
            byte[] copy = new byte[bytes.remaining()];
            bytes.get(0, copy);
            expected.writeBytes(copy);
        }
        Map<End, Queue<ByteBuffer>> left = new HashMap<>();
        for (End each : List.of(end, end.other)) {
            left.put(
                    each,
                    new ArrayDeque<>(writes.stream().map(ByteBuffer::duplicate).toList()));
        }

        rig.until(() -> {
            left.forEach((each, queue) -> {
                assertNull(each.failure);
                while (!queue.isEmpty() && each.offer(queue.peek())) {
                    queue.remove();
                }
            });
            return Math.min(end.received.size(), end.other.received.size()) >= expected.size();
        });

        assertArrayEquals(expected.toByteArray(), end.received.toByteArray());
        assertArrayEquals(expected.toByteArray(), end.other.received.toByteArray());
    }

    @Test
    void theLastBytesComeBeforeTheEnd() throws IOException {
        End end = connect();
        ByteBuffer bytes = random(50_000);
        rig.until(() -> end.offer(bytes));
        end.link.close();

        rig.until(() -> end.other.failure != null);
        assertEquals(50_000, end.other.received.size());
        assertInstanceOf(EOFException.class, end.other.failure);
        assertNull(end.failure);
        assertThrows(IOException.class, () -> end.link.write(random(1)));
    }

    @Test
    void aClosedListenerRefusesInWords() throws IOException {
        Side listener = side(1);
        Binding binding = listener.listen();
        binding.close();
        Side dialler = side(0);
        assertSays(
                "nothing listens", assertThrows(ConnectException.class, () -> rig.connect(dialler, listener, binding)));
    }

    @Test
    void aStoppedPeerDoesNotStarveOtherLinks() throws IOException {
        Side dialler = rig.side(builder -> attach(builder.set("ib.send-buffers", "16"), 0));
        Side stopped = rig.side(builder -> attach(builder.set("ib.receive-depth", "8"), 1));
        Side healthy = side(1);
        End stuck = rig.connect(dialler, stopped, stopped.listen());
        End other = rig.connect(dialler, healthy, healthy.listen());
        stopped.isStopped = true;
        ByteBuffer flood = ByteBuffer.allocate(400_000);

        for (int round = 0; round < 5; round++) {
            assertFalse(stuck.offer(flood));
            assertCarries(other);
        }

        stopped.isStopped = false;
        rig.until(() -> stuck.offer(flood));
        rig.until(() -> stuck.other.received.size() == 400_000);
    }

    @Test
    void linksAreNotLimitedByWhatOneCompletionQueueHolds() throws IOException {
        Side listener = side(1);
        Binding binding = listener.listen();
        Side dialler = rig.side(builder -> attach(builder.set("ib.send-depth", "2048"), 0));
        List<End> ends = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            ends.add(rig.connect(dialler, listener, binding));
        }
        for (End end : ends) {
            assertCarries(end);
            assertCarries(end.other);
        }

        ends.forEach(end -> end.link.close());
        rig.until(() -> dialler.adapter().wireup().links().isEmpty());
        assertCarries(rig.connect(dialler, listener, binding));
    }

    @Test
    void misuseOfTheBindingsIsAnException() throws IOException {
        Device device = openDevice();
        ProtectionDomain domain = device.createProtectionDomain();
        CompletionQueue queue = device.createCompletionQueue(8, 8);
        MemoryRegion region = domain.register(ByteBuffer.allocateDirect(64), MemoryRegion.Access.LOCAL);
        QueuePair pair = domain.createQueuePair(QueuePair.Type.RELIABLE, queue, queue, 1, 1, 64);
        SendBatch sends = pair.sends();

        for (AutoCloseable inUse : List.of(device, domain, queue)) {
            assertThrows(IllegalStateException.class, inUse::close);
        }
        assertThrows(IndexOutOfBoundsException.class, () -> sends.send(1, region, 1, 64));
        assertThrows(IllegalArgumentException.class, () -> pair.createFlow(new byte[21]));
        sends.send(1, region, 0, 64);
        assertThrows(IllegalStateException.class, () -> sends.send(2, region, 0, 1));
        pair.receives().add(1, region, 0, 64);
        region.close();
        assertThrows(IllegalStateException.class, sends::post);
        pair.close();
        assertThrows(IllegalStateException.class, pair.receives()::post);
        assertThrows(IllegalStateException.class, pair::stop);
        queue.close();
        assertThrows(IllegalStateException.class, queue::poll);
        assertThrows(IllegalStateException.class, queue::takeEvent);
        domain.close();
        device.close();
        device.close();
        assertThrows(IllegalStateException.class, device::createProtectionDomain);
        assertThrows(IllegalStateException.class, device::nextEvent);
    }

    static Device open(String library, String name) throws IOException {
        return Verbs.load(library).open(name);
    }

    /** Through whole nodes, because the promise is about an application's messages. */
    @Test
    void smallMessagesCostFewCallsAndNoGarbage() {
        try (CountingPair pair = new CountingPair(this::attach)) {
            pair.pingPong(200);
            pair.stream(2_000);
            var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

            long allocated = threads.getCurrentThreadAllocatedBytes();
            long posts = pair.sendPosts();
            // So many that it does not matter when the JVM specialises a method handle, which takes 13 KB once.
            pair.pingPong(3_000);
            double postsPerMessage = (pair.sendPosts() - posts) / 6_000.0;
            double pingPongGarbage = (threads.getCurrentThreadAllocatedBytes() - allocated) / 6_000.0;

            allocated = threads.getCurrentThreadAllocatedBytes();
            long calls = pair.calls();
            pair.stream(20_000);
            double callsPerMessage = (pair.calls() - calls) / 20_000.0;
            double streamGarbage = (threads.getCurrentThreadAllocatedBytes() - allocated) / 20_000.0;

            String figures = "ping-pong: %.3f posts and %.2f B a message; stream: %.3f calls and %.2f B a message"
                    .formatted(postsPerMessage, pingPongGarbage, callsPerMessage, streamGarbage);
            System.out.println(figures);
            // A late acknowledgement, or a worker's look at its selector, adds a little. No object is below 16 bytes.
            assertTrue(postsPerMessage >= 1 && postsPerMessage < 1.1, figures);
            assertTrue(callsPerMessage <= 0.25, figures);
            assertTrue(pingPongGarbage < 8 && streamGarbage < 8, figures);
        }
    }
}
