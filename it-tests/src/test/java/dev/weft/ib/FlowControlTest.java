package dev.weft.ib;

import static dev.weft.ib.LinkChecks.onHeap;
import static dev.weft.ib.LinkChecks.random;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.ib.LinkRig.End;
import dev.weft.ib.LinkRig.Side;
import dev.weft.spi.Binding;
import dev.weft.verbs.CompletionQueue;
import dev.weft.verbs.Device;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.ProtectionDomain;
import dev.weft.verbs.QueuePair;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Credits, on the verbs double. In none of these may a send find its receiver not ready. */
class FlowControlTest {
    private final LinkRig rig = new LinkRig();
    private int expectedStalls = InfinibandDouble.stalls();

    private Side side(String adapter) throws IOException {
        return rig.side(builder -> InfinibandDouble.attach(builder, adapter));
    }

    @AfterEach
    void nothingStalled() {
        rig.close();
        assertEquals(expectedStalls, InfinibandDouble.stalls(), "not-ready stalls");
    }

    @Test
    void theDoubleCountsASendWithoutABuffer() throws IOException {
        Route route = Route.between(
                LocalPort.of(side("hca0").device),
                LocalPort.of(side("hca0").device).address());
        try (Device device = LinkChecks.open(InfinibandDouble.library(), "hca0");
                ProtectionDomain domain = device.createProtectionDomain();
                CompletionQueue queue = device.createCompletionQueue(8, 8);
                MemoryRegion region = domain.register(random(1), MemoryRegion.Access.LOCAL);
                QueuePair pair = domain.createQueuePair(QueuePair.Type.RELIABLE, queue, queue, 1, 1, 0)) {
            pair.connect(new QueuePair.Remote(route.vector(0, 0), 1, 1024, pair.number(), 0, 0, 1, 14));
            pair.sends().send(0, region, 0, 1);
            pair.sends().post();
            expectedStalls++;
        }
    }

    /** A hundred links are more than one completion queue holds, and than the receive pool has buffers for. */
    @ParameterizedTest
    @CsvSource({"mlx5, 1, 4000000", "rdmavt, 8, 1000000", "bnxt_re, 100, 100000", "irdma, 100, 100000"})
    void sendersStreamIntoOneWorkerThatIsOftenBusy(String family, int senders, int size) throws IOException {
        Side listener = side(family + "_1");
        Binding binding = listener.listen();
        List<Side> diallers = List.of(side(family + "_0"), side(family + "_0"));
        Map<End, ByteBuffer> streams = new LinkedHashMap<>();
        for (int i = 0; i < senders; i++) {
            streams.put(rig.connect(diallers.get(i % 2), listener, binding), onHeap(random(size + i)));
        }
        int registrations = InfinibandDouble.registrations();
        SplittableRandom busy = new SplittableRandom(1);

        rig.until(() -> {
            listener.isStopped = busy.nextInt(4) > 0;
            streams.forEach(End::offer);
            return streams.entrySet().stream()
                    .allMatch(it ->
                            it.getKey().other.received.size() == it.getValue().limit());
        });

        streams.forEach((end, sent) -> assertEquals(sent.rewind(), ByteBuffer.wrap(end.other.received.toByteArray())));
        assertTrue(InfinibandDouble.registrations() - registrations <= senders, "at most a send buffer for each link");
    }

    /** The adapters are the instant ones, so a seed fixes the order of events. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void anyOrderOfWritesAndPausesEndsDeliveredAndQuiet(int seed) throws IOException {
        List<Side> sides = new ArrayList<>();
        for (String adapter : List.of("hca0", "hca1")) {
            sides.add(rig.side(
                    builder -> InfinibandDouble.attach(builder.set("ib.send-depth", seed == 1 ? "64" : "8"), adapter)));
        }
        End first = rig.connect(sides.get(0), sides.get(1), sides.get(1).listen());
        List<End> ends = List.of(first, first.other);
        ByteBuffer source = onHeap(random(40_000));
        SplittableRandom random = new SplittableRandom(seed);
        int[] written = new int[2];

        for (int step = 0; step < 10_000; step++) {
            int at = random.nextInt(2);
            int action = random.nextInt(100);
            if (action < 50) {
                sides.get(at).port.poll();
            } else if (action < 96) {
                ByteBuffer bytes = source.slice(0, action < 90 ? 1 : random.nextInt(1, 40_000));
                ends.get(at).offer(bytes);
                written[at] += bytes.position();
            } else {
                rig.skippedNanos += 600_000_000;
            }
        }

        rig.until(() -> first.other.received.size() == written[0] && first.received.size() == written[1]);
        ends.forEach(end -> assertNull(end.failure));
        rig.until(() -> {
            rig.skippedNanos += 600_000_000;
            return sides.stream().allMatch(side -> side.port.arm() && side.port.nanosUntilDeadline() == Long.MAX_VALUE);
        });
    }

    @Test
    void aBusyLinkBorrowsReceiveBuffersAndAnIdleOneGivesThemAllBack() throws IOException {
        Side listener = side("hca1");
        End end = rig.connect(side("hca0"), listener, listener.listen());
        Buffers.Pool pool = listener.adapter().buffers.receives;
        assertTrue(pool.allows(255));

        rig.until(() -> {
            end.offer(random(100_000));
            return !pool.allows(200);
        });

        rig.until(() -> {
            rig.skippedNanos += 600_000_000;
            return pool.allows(255);
        });
        assertNull(end.failure);
    }

    @Test
    void aWorkerThatPollsSeldomStillGivesAStreamManyBuffers() throws IOException {
        Side listener = side("hca1");
        End end = rig.connect(side("hca0"), listener, listener.listen());
        ByteBuffer bytes = random(2_000_000);

        for (int pass = 0; pass < 40; pass++) {
            end.offer(bytes);
            rig.skippedNanos += 200_000_000;
            rig.pass();
        }

        assertEquals(2_000_000, end.other.received.size());
    }

    /** A session writes what was sent between two passes at the end of the second. */
    @Test
    void aSlowPingPongCarriesItsGrantsInItsMessages() throws IOException {
        List<Side> sides = List.of(side("hca0"), side("hca1"));
        End end = rig.connect(sides.get(0), sides.get(1), sides.get(1).listen());
        long before = sendPosts(sides);

        for (int message = 0; message < 20; message++, end = end.other) {
            assertTrue(end.offer(random(64)));
            rig.skippedNanos += 200_000_000;
            rig.pass();
            rig.pass();
        }

        assertEquals(20, sendPosts(sides) - before);
    }

    private static long sendPosts(List<Side> sides) {
        return sides.stream()
                .mapToLong(side -> side.adapter().device.device.calls().sendPosts())
                .sum();
    }

    @Test
    void aLinkWithoutCreditStillEndsAfterItsLastBytes() throws IOException {
        Side listener = side("hca1");
        End end = rig.connect(side("hca0"), listener, listener.listen());
        listener.isStopped = true;
        ByteBuffer bytes = random(100_000);
        assertFalse(end.offer(bytes));
        // The grant for these takes the last credit.
        assertFalse(end.other.offer(random(100_000)));
        rig.until(() -> end.received.size() > 0);
        rig.pass();

        end.link.close();
        listener.isStopped = false;

        rig.until(() -> end.other.failure != null);
        assertInstanceOf(EOFException.class, end.other.failure);
        assertEquals("the peer closed the link", end.other.failure.getMessage());
        assertEquals(bytes.position(), end.other.received.size());
    }
}
