package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.Node;
import dev.weft.SendResult;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SendingTest {
    @RegisterExtension
    final World world = new World();

    @Test
    void aViewThrowsAfterItsCallbackAndOnOtherThreads() {
        List<Message> kept = new ArrayList<>();
        List<Throwable> elsewhere = new ArrayList<>();
        world.atServer.alsoOnMessage = (from, message) -> {
            kept.add(message);
            elsewhere.add(CompletableFuture.supplyAsync(message::size)
                    .handle((size, thrown) -> thrown)
                    .join());
        };
        world.await(world.connect().send(message(16)));
        assertThrows(IllegalStateException.class, () -> kept.get(0).getLong(0));
        assertThrows(IllegalStateException.class, kept.get(0)::toByteArray);
        assertInstanceOf(IllegalStateException.class, elsewhere.get(0).getCause());
    }

    @Test
    void aViewReadsNumbersAtEveryOffsetOfAMessageThatCameInPieces() {
        ByteBuffer expected = ByteBuffer.wrap(message(70_000));
        world.atServer.alsoOnMessage = (from, message) -> {
            for (int offset = message.size() - Long.BYTES; offset >= 0; offset--) {
                assertEquals(expected.getLong(offset), message.getLong(offset));
                assertEquals(expected.getInt(offset), message.getInt(offset));
            }
            assertThrows(IndexOutOfBoundsException.class, () -> message.getInt(message.size() - 3));
            assertThrows(IndexOutOfBoundsException.class, () -> message.getByte(-1));
        };
        Connection peer = world.connect();
        world.one.faults().largestPiece(999);
        peer.send(expected);
        world.await(peer.close());
        assertEquals(1, world.atServer.messages.size());
        assertEquals(0, expected.position());
    }

    @Test
    void anExceptionFailsOnlyItsConnectionAndItsTextStaysHome() {
        Connection doomed = world.connect();
        Connection other = world.connectAgain();
        world.atServer.alsoOnMessage = (from, message) -> {
            if (message.size() == 1) {
                throw new ArithmeticException("a secret");
            }
        };
        doomed.send(message(1));
        WeftException seen =
                world.failure(doomed.closed(), ErrorCode.PEER_ABORTED, "onMessage threw java.lang.ArithmeticException");
        assertFalse(seen.getMessage().contains("a secret"));
        assertEquals(List.of("HANDLER_FAILED"), world.atServer.events);
        world.await(other.send(message(2)));
        assertArrayEquals(message(2), world.atServer.messages.get(1));
    }

    @Test
    void waitingOnTheWorkersThreadThrows() {
        CompletableFuture<Void> sent = world.connect().send(message(1));
        assertThrows(IllegalStateException.class, sent::join);
        assertThrows(IllegalStateException.class, sent.thenApply(done -> 1)::get);
        world.await(sent);
    }

    @Test
    void trySendIsRefusedOnOtherThreads() {
        Connection peer = world.connect();
        CompletableFuture<SendResult> result = CompletableFuture.supplyAsync(() -> peer.trySend(new byte[1], 0, 1));
        assertInstanceOf(
                IllegalStateException.class,
                assertThrows(CompletionException.class, result::join).getCause());
    }

    @Test
    void aReceiverThatStopsReadingBoundsTheSender() {
        Connection peer = world.connect("send-buffer=64KiB", "receive-window=32KiB");
        world.accepted().pause();
        int accepted = 0;
        for (int round = 0; round < 200; round++) {
            while (peer.trySend(message(1020), 0, 1020) == SendResult.SENT) {
                accepted++;
            }
            world.run(5);
        }
        assertEquals(64 + 32, accepted);
        assertEquals(0, world.atServer.messages.size());
        world.atClient.events.clear();
        world.accepted().resume();
        assertEquals(0, world.atServer.messages.size(), "no callback runs inside resume");
        world.until(() -> world.atServer.messages.size() == 64 + 32);
        world.run(50);
        assertEquals(List.of("writable"), world.atClient.events);
        assertTrue(peer.counters().backPressureEvents() > 0);
    }

    @Test
    void anotherThreadWaitsForRoomAndKeepsItsOrder() {
        Connection peer = world.connect("send-buffer=16KiB", "receive-window=16KiB", "peer-timeout=1d");
        CompletableFuture<Void> sender = CompletableFuture.runAsync(() -> {
            IntStream.range(0, 500).forEach(size -> peer.send(message(size)));
            peer.shutdownOutput();
        });
        while (!sender.isDone()) {
            world.poll();
        }
        world.until(() -> world.atServer.messages.size() == 500);
        IntStream.range(0, 500).forEach(size -> assertArrayEquals(message(size), world.atServer.messages.get(size)));
        assertEquals(SendResult.CLOSED, peer.trySend(new byte[1], 0, 1));
    }

    @Test
    void aCloseFromAnotherThreadComesAfterAllThatItQueued() {
        Connection peer = world.connect();
        CompletableFuture.runAsync(() -> {
                    IntStream.range(0, 300).forEach(i -> peer.send(message(1000)));
                    peer.close();
                })
                .join();
        world.await(peer.closed());
        assertEquals(300, world.atServer.messages.size());
    }

    @Test
    void aFailureFailsEveryOpenFuture() {
        Connection peer = world.connect("send-buffer=64KiB", "receive-window=16KiB");
        world.accepted().pause();
        CompletableFuture<Void> borrowed = peer.sendBorrowed(ByteBuffer.allocateDirect(100_000));
        CompletableFuture<Void> queued = peer.send(message(10));
        world.run(100);
        assertFalse(borrowed.cancel(true));
        peer.abort("enough\u001b[2J");
        world.failure(borrowed, ErrorCode.ABORTED, "enough");
        world.failure(queued, ErrorCode.ABORTED, "enough");
        world.failure(peer.send(message(1)), ErrorCode.ABORTED, "enough");
        world.failure(world.accepted().closed(), ErrorCode.PEER_ABORTED, "enough\\x1b[2J");
    }

    @Test
    void aPausedReceiverStillGetsWhatWasSentBeforeTheClose() {
        Connection peer = world.connect();
        world.accepted().pause();
        peer.send(message(16));
        world.await(peer.close());
        world.run(60_000);
        assertEquals(List.of(), world.atServer.events);
        world.accepted().resume();
        world.await(world.accepted().closed());
        assertArrayEquals(message(16), world.atServer.messages.get(0));
    }

    @Test
    void anEchoThatWaitsForRoomStillSeesTheRestAndTheClose() {
        world.atServer.alsoOnWritable = Connection::resume;
        world.atServer.alsoOnMessage = (from, message) -> {
            from.send(message);
            if (!from.isWritable()) {
                from.pause();
            }
        };
        world.serve("send-buffer=16KiB");
        Connection peer = world.connect();
        IntStream.range(0, 100).forEach(i -> peer.send(message(1000)));
        peer.close();
        world.await(world.accepted().closed());
        assertEquals(100, world.atServer.messages.size());
    }

    @Test
    void aCallersTimeOutDoesNotFreeABorrowedBuffer() {
        CompletableFuture<Void> borrowed = world.connect().sendBorrowed(ByteBuffer.allocateDirect(100_000));
        CompletableFuture<Void> impatient = borrowed.orTimeout(1, TimeUnit.NANOSECONDS);
        while (!impatient.isDone()) {
            Thread.onSpinWait();
        }
        assertFalse(borrowed.isDone());
        world.await(borrowed);
    }

    @Test
    void aQueuedPauseDoesNotUndoALaterResume() {
        Connection peer = world.connect();
        CompletableFuture.runAsync(world.accepted()::pause).join();
        world.accepted().resume();
        peer.send(message(1));
        world.until(() -> world.atServer.messages.size() == 1);
    }

    @Test
    void anAbortWithoutAReasonStillEndsTheConnection() {
        Connection peer = world.connect();
        CompletableFuture.runAsync(() -> peer.abort(null)).join();
        world.failure(peer.closed(), ErrorCode.ABORTED, "aborted");
    }

    @Test
    void oneThreadDrainsAllTheManualWorkersOfAClosingNode() {
        world.serve("workers=2");
        Connection peer = world.await(world.server.workers().get(1).connect(World.URI, world.atClient));
        Connection other = world.await(world.server.workers().get(1).connect(World.URI, world.atClient));
        peer.send(message(1));
        other.send(message(2));
        world.ticking = true;
        world.server.close();
        world.ticking = false;
        assertEquals(List.of("closed", "closed"), world.atClient.events);
        assertEquals(2, world.atServer.messages.size());
    }

    @Test
    void aCloseThatCannotDrainFails() {
        Connection peer = world.connect("receive-window=16KiB", "close-timeout=2s");
        world.accepted().pause();
        peer.send(message(20_000));
        world.failure(peer.close(), ErrorCode.CLOSE_TIMEOUT, "20004 bytes are unacknowledged");
    }

    @Test
    void aCloseOutlastsItsTimeoutWhileThePeerReadsSlowly() {
        world.atServer.alsoOnMessage = (from, message) -> {
            from.pause();
            from.worker().schedule(from::resume, Duration.ofMillis(500));
        };
        Connection peer = world.connect("receive-window=16KiB", "close-timeout=2s");
        IntStream.range(0, 20).forEach(i -> peer.send(message(10_000)));
        world.await(peer.close());
        world.until(() -> world.atServer.messages.size() == 20);
    }

    @Test
    void theCloseTimeoutCountsTheTimeForWhichTheWorkerWasStalled() {
        Connection peer = world.connect("close-timeout=2s");
        world.stopped.addAll(List.of(world.server, world.client));
        world.run(5000);
        CompletableFuture<Void> closed = peer.close();
        world.run(1900);
        world.stopped.remove(world.client);
        assertEquals(100.0, (double) world.until(closed::isDone), 2.0);
        world.failure(closed, ErrorCode.CLOSE_TIMEOUT, "close-timeout");
    }

    @Test
    void noCallerCanCompleteWeftsFutures() {
        Connection peer = world.connect();
        CompletableFuture<Void> sent = peer.sendBorrowed(ByteBuffer.allocate(100_000));
        for (CompletableFuture<Void> future : List.of(peer.closed(), sent)) {
            assertFalse(future.complete(null));
            assertFalse(future.completeExceptionally(new IllegalStateException()));
            assertFalse(future.cancel(true));
            assertThrows(UnsupportedOperationException.class, () -> future.obtrudeValue(null));
            assertThrows(UnsupportedOperationException.class, () -> future.obtrudeException(new Error()));
            assertTrue(future.completeAsync(() -> null, Runnable::run).isDone());
            assertFalse(future.isDone());
        }
        peer.abort("enough");
        world.failure(peer.closed(), ErrorCode.ABORTED, "enough");
    }

    @Test
    void countersFollowTheTraffic() {
        Connection peer = world.connect();
        peer.send(message(10));
        world.await(peer.send(message(90)));
        world.run(50);
        assertEquals(2, peer.counters().messagesSent());
        assertEquals(100, world.accepted().counters().bytesReceived());
        assertEquals(100, world.client.interfaceCounters().get("one/mem0").bytesSent());
        assertEquals(2, world.server.interfaceCounters().get("one/mem0").messagesReceived());
    }

    @Test
    void aClosedNodeRefusesWork() {
        Node node = world.node();
        node.close();
        world.failure(node.connect(World.URI, world.atClient), ErrorCode.CLOSED, "closed");
        assertEquals(
                ErrorCode.CLOSED,
                assertThrows(WeftException.class, () -> node.listen(World.URI, world.atServer))
                        .code());
        assertThrows(
                RejectedExecutionException.class, () -> node.workers().get(0).execute(() -> {}));
    }

    @Test
    void aScheduledTaskRunsOnTime() {
        AtomicBoolean ran = new AtomicBoolean();
        world.node().workers().get(0).schedule(() -> ran.set(true), Duration.ofMillis(40));
        assertEquals(40, world.until(ran::get));
    }
}
