package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.SendResult;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each way to send does when there is no room. None leaves a gap. */
class BackPressureTest {
    @RegisterExtension
    final World world = new World();

    private static ByteBuffer numbered(int number, int size) {
        return ByteBuffer.allocate(size).putInt(0, number);
    }

    private void assertReceivedInOrder(int count) {
        assertEquals(
                IntStream.range(0, count).boxed().toList(),
                world.atServer.messages.stream()
                        .map(bytes -> ByteBuffer.wrap(bytes).getInt())
                        .toList());
    }

    private Connection connectToPaused(String... settings) {
        Connection peer = world.connect(settings);
        world.accepted().pause();
        return peer;
    }

    /** Runs {@code task} on a thread of its own, while this one drives the workers and the clock stands still. */
    private <T> T onOtherThread(Callable<T> task) throws Exception {
        FutureTask<T> result = new FutureTask<>(task);
        new Thread(result).start();
        while (!result.isDone()) {
            world.poll();
        }
        return result.get();
    }

    @Test
    void aBurstOnTheWorkerArrivesWhole() {
        Connection peer = world.connect();
        IntStream.range(0, 400).forEach(number -> peer.send(numbered(number, 64 << 10)));
        assertFalse(peer.isWritable());
        world.await(peer.close());
        assertReceivedInOrder(400);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 100_000})
    void aWorkerThatGoesOnIgnoringBackPressureLosesItsConnectionAtTheCeiling(int size) {
        Connection flooded = connectToPaused("max-buffered-bytes=8MiB");
        Connection other = world.connectAgain();
        int accepted = 0;
        while (!flooded.send(numbered(accepted, size)).isCompletedExceptionally()) {
            accepted++;
            assertTrue(world.client.bufferedBytes() < (8 << 20) + 400_000, "past the ceiling");
        }
        assertTrue(world.client.bufferedBytes() >= 8 << 20, "before the ceiling");
        assertEquals(SendResult.CLOSED, flooded.offer(numbered(0, 4)));
        world.failure(flooded.closed(), ErrorCode.QUEUE_FULL, "max-buffered-bytes");
        world.await(other.send(message(100_000)));
    }

    @Test
    void anInterruptedThreadOverdrawsAndKeepsItsFlag() throws Exception {
        Connection peer = connectToPaused("send-buffer=64KiB", "receive-window=64KiB");
        assertTrue(onOtherThread(() -> {
            Thread.currentThread().interrupt();
            IntStream.range(0, 100).forEach(number -> peer.send(numbered(number, 20_000 + 500 * number)));
            return Thread.interrupted();
        }));
        world.accepted().resume();
        world.await(peer.close());
        assertReceivedInOrder(100);
    }

    @Test
    void aSendThatOutwaitsSendTimeoutFailsTheConnection() throws Exception {
        Connection peer = connectToPaused("send-buffer=16KiB", "receive-window=16KiB", "send-timeout=20ms");
        List<CompletableFuture<Void>> sends = onOtherThread(() -> IntStream.range(0, 100)
                .mapToObj(number -> peer.send(numbered(number, 2000)))
                .toList());
        world.failure(sends.get(99), ErrorCode.QUEUE_FULL, "send-timeout");
        world.failure(world.accepted().closed(), ErrorCode.PEER_ABORTED, "send-timeout");
        assertTrue(sends.stream().allMatch(CompletableFuture::isDone));
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 5000, 100_000})
    void offerRefusesAtOnceAndOnWritableFollows(int size) throws Exception {
        Connection peer = connectToPaused("send-buffer=256KiB", "receive-window=16KiB");
        int accepted = 0;
        for (int round = 0; round < 5; round++) {
            int from = accepted;
            accepted = onOtherThread(() -> {
                int number = from;
                while (peer.offer(numbered(number, size)) == SendResult.SENT) {
                    number++;
                }
                return number;
            });
            world.run(50);
        }
        assertTrue(accepted * size < 800_000, accepted + " were accepted");
        world.atClient.events.clear();
        world.accepted().resume();
        world.until(() -> world.atClient.events.contains("writable"));
        assertEquals(SendResult.SENT, peer.offer(numbered(accepted, size)));
        world.await(peer.close());
        assertReceivedInOrder(accepted + 1);
        assertEquals(SendResult.CLOSED, onOtherThread(() -> peer.offer(numbered(0, size))));
    }

    @Test
    void offerWaitsUntilItsDeadlineOrAnInterruptAndHarmsNothing() throws Exception {
        Connection peer = connectToPaused("send-buffer=16KiB", "receive-window=16KiB");
        assertThrows(IllegalStateException.class, () -> peer.offer(numbered(0, 4), Duration.ZERO));
        // One fills the send buffer, and one the queue.
        int accepted = 2;
        for (int number = 0; number < accepted; number++) {
            ByteBuffer message = numbered(number, 40_000);
            assertEquals(SendResult.SENT, onOtherThread(() -> peer.offer(message, Duration.ZERO)));
            world.run(50);
        }
        assertEquals(
                SendResult.BACK_PRESSURED,
                onOtherThread(() -> peer.offer(numbered(-1, 40_000), Duration.ofMillis(20))));
        onOtherThread(() -> {
            Thread.currentThread().interrupt();
            return assertThrows(InterruptedException.class, () -> peer.offer(numbered(-1, 40_000), Duration.ofDays(1)));
        });
        world.accepted().resume();
        assertEquals(SendResult.SENT, onOtherThread(() -> peer.offer(numbered(accepted, 40_000), Duration.ofDays(1))));
        world.await(peer.close());
        assertReceivedInOrder(accepted + 1);
    }

    @Test
    void peersThatStallOneAfterAnotherStopAtTheCeilingAndSendStillWorks() throws Exception {
        world.serve("receive-window=16KiB");
        world.client = world.node("max-buffered-bytes=4MiB");
        ByteBuffer megabyte = ByteBuffer.wrap(message(1 << 20));
        for (int i = 0; i < 12; i++) {
            Connection peer = world.connectAgain();
            world.await(peer.send(message(1)));
            world.accepted().pause();
            onOtherThread(() -> peer.offer(megabyte));
            world.run(100);
        }
        long held = world.client.bufferedBytes();
        assertTrue(held > 4 << 20 && held < 7 << 20, held + " bytes are held");

        Connection healthy = world.connectAgain();
        onOtherThread(() -> {
            healthy.send(megabyte);
            return megabyte.put(new byte[1 << 20]);
        });
        world.until(() -> world.atServer.messages.size() == 13);
        assertArrayEquals(message(1 << 20), world.atServer.messages.get(12));
    }

    @Test
    void aThreadThatNeverStopsSendingLeavesTheWorkerItsTurn() throws Exception {
        Connection peer = world.connect("send-buffer=64KiB", "receive-window=16KiB");
        AtomicInteger accepted = new AtomicInteger();
        world.atClient.alsoOnWritable = writable -> {
            if (writable.trySend(numbered(0, 4)) == SendResult.SENT) {
                accepted.incrementAndGet();
            }
        };
        world.accepted().pause();
        ByteBuffer filler = numbered(0, 10_000);
        for (int pass = 0; pass < 300; pass++) {
            CompletableFuture.runAsync(() -> {
                        while (peer.offer(filler) == SendResult.SENT) {
                            Thread.onSpinWait();
                        }
                    })
                    .join();
            if (pass == 10) {
                world.accepted().resume();
            }
            world.run(1);
        }
        assertTrue(accepted.get() >= 5, accepted + " turns");
    }

    @Test
    void copiesForPausedPeersStayWithinTheBudgetAndAReadingPeerIsStillServed() throws Exception {
        world.serve("receive-window=16KiB");
        world.client = world.node("max-buffered-bytes=8MiB");
        List<Connection> paused = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            paused.add(world.connectAgain());
            world.accepted().pause();
        }
        Connection healthy = world.connectAgain();
        ByteBuffer megabyte = ByteBuffer.wrap(message(1 << 20));
        for (int round = 0; round < 4; round++) {
            onOtherThread(
                    () -> paused.stream().map(peer -> peer.offer(megabyte)).toList());
            world.run(100);
            assertTrue(world.client.bufferedBytes() < 6 << 20, world.client.bufferedBytes() + " bytes are held");
        }
        assertTrue(world.client.bufferedBytes() > 3 << 20);

        onOtherThread(() ->
                IntStream.range(0, 20).mapToObj(i -> healthy.send(megabyte)).toList());
        world.until(() -> world.atServer.messages.size() == 20);
        assertArrayEquals(megabyte.array(), world.atServer.messages.get(19));
    }
}
