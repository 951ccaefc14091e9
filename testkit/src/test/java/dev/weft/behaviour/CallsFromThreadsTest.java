package dev.weft.behaviour;

import static dev.weft.behaviour.CallsTest.PATIENCE;
import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Payload;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Threads other than the worker's make calls and answer them, and wait where the worker would be refused. */
class CallsFromThreadsTest {
    private static final int THREADS = 8;

    @RegisterExtension
    final World world = new World();

    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    /** Other threads take real time, which the virtual clock knows nothing of. */
    private void driveUntil(BooleanSupplier condition) {
        long end = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - end < 0, "the threads did not get there");
            world.run(1);
            LockSupport.parkNanos(10_000);
        }
    }

    private <T> T finish(CompletableFuture<T> work) {
        driveUntil(work::isDone);
        return work.join();
    }

    private CompletableFuture<Void> onEachThread(IntConsumer work) {
        return CompletableFuture.allOf(IntStream.range(0, THREADS)
                .mapToObj(thread -> CompletableFuture.runAsync(() -> work.accept(thread), threads))
                .toArray(CompletableFuture<?>[]::new));
    }

    private <T> CompletableFuture<T> startWaiting(Supplier<T> work) {
        AtomicReference<Thread> waiter = new AtomicReference<>();
        CompletableFuture<T> result = CompletableFuture.supplyAsync(
                () -> {
                    waiter.set(Thread.currentThread());
                    return work.get();
                },
                threads);
        driveUntil(() -> waiter.get() != null && waiter.get().getState() == Thread.State.TIMED_WAITING);
        assertFalse(result.isDone());
        return result;
    }

    private List<Call> takeAllSlots(Connection peer) {
        List<Call> calls = world.atServer.keepCalls();
        IntStream.range(0, Connection.MAX_OPERATIONS).forEach(i -> peer.call(message(1), PATIENCE));
        world.until(() -> calls.size() == Connection.MAX_OPERATIONS);
        return calls;
    }

    private void answerOnThreads() {
        world.atServer.onCall = (request, call) -> {
            Payload kept = request.retain();
            threads.execute(() -> {
                try (kept) {
                    call.reply(kept);
                }
            });
        };
    }

    @Test
    void manyThreadsCallCancelAndAddUnderASmallBudget() {
        Connection peer = world.connect("max-buffered-bytes=2MiB");
        answerOnThreads();
        ByteBuffer counter = ByteBuffer.allocateDirect(Long.BYTES);
        long key = world.accepted().share(counter, Access.READ_WRITE).key();
        finish(onEachThread(thread -> {
            SplittableRandom random = new SplittableRandom(thread);
            for (int i = 0; i < 100; i++) {
                byte[] request = message(random.nextInt(i % 4 == 0 ? 400_000 : 1000));
                CompletableFuture<Payload> call = peer.call(request, PATIENCE);
                peer.fetchAdd(key, 0, 1).join();
                if (random.nextInt(5) > 0 || !call.cancel(false)) {
                    try (Payload reply = call.join()) {
                        assertArrayEquals(request, reply.toByteArray());
                    }
                }
            }
        }));
        assertEquals(THREADS * 100, counter.getLong());
        finish(peer.close());
        driveUntil(() -> world.client.bufferedBytes() + world.server.bufferedBytes() == 0);
    }

    @Test
    void anAbortAmidThemLeavesNoFutureOpenAndNoMemoryHeld() {
        Connection peer = world.connect("max-buffered-bytes=1MiB");
        answerOnThreads();
        CompletableFuture<Void> work = onEachThread(thread -> {
            for (boolean isOpen = true; isOpen; ) {
                isOpen = peer.call(message(thread % 2 == 0 ? 10 : 200_000), PATIENCE)
                        .thenAccept(Payload::close)
                        .handle((done, failure) -> failure == null)
                        .join();
            }
        });
        driveUntil(() -> peer.counters().messagesReceived() > 200);
        world.accepted().abort("enough");
        finish(work);
        driveUntil(() -> world.client.bufferedBytes() + world.server.bufferedBytes() == 0);
    }

    @Test
    void aThreadWaitsForASlot() {
        Connection peer = world.connect();
        List<Call> calls = takeAllSlots(peer);
        CompletableFuture<CompletableFuture<Payload>> waiting = startWaiting(() -> peer.call(message(1), PATIENCE));
        calls.get(0).fail("to make room");
        CompletableFuture<Payload> reply = finish(waiting);
        world.until(() -> calls.size() > Connection.MAX_OPERATIONS);
        calls.get(Connection.MAX_OPERATIONS).reply(message(3));
        assertEquals(3, world.await(reply).size());
    }

    @Test
    void theWaitEndsAtTheDeadlineAnInterruptOrTheConnectionsFailure() {
        Connection peer = world.connect();
        takeAllSlots(peer);
        world.failure(
                finish(CompletableFuture.supplyAsync(() -> peer.call(message(1), Duration.ofMillis(5)), threads)),
                ErrorCode.DEADLINE_EXCEEDED,
                "5 ms");
        CompletableFuture<CompletableFuture<Payload>> interrupted = CompletableFuture.supplyAsync(
                () -> {
                    Thread.currentThread().interrupt();
                    CompletableFuture<Payload> call = peer.call(message(1), PATIENCE);
                    assertTrue(Thread.interrupted());
                    return call;
                },
                threads);
        world.failure(finish(interrupted), ErrorCode.QUEUE_FULL, "cannot wait");
        CompletableFuture<CompletableFuture<Long>> waiting = startWaiting(() -> peer.fetchAdd(0, 0, 1));
        peer.abort("enough");
        world.failure(finish(waiting), ErrorCode.ABORTED, "enough");
    }

    @Test
    void aLargeReplyWaitsForRoomUntilItsCallIsCancelled() {
        Connection peer = world.connect("max-buffered-bytes=1MiB");
        List<Call> calls = world.atServer.keepCalls();
        peer.call(message(1), PATIENCE).thenAccept(Payload::close);
        CompletableFuture<Payload> second = peer.call(message(1), PATIENCE);
        peer.pause();
        world.until(() -> calls.size() == 2);
        calls.get(0).reply(message(900_000));
        CompletableFuture<Boolean> waiting = startWaiting(() -> {
            calls.get(1).reply(message(900_000));
            return calls.get(1).isCancelled();
        });
        second.cancel(false);
        assertTrue(finish(waiting));
        world.closeAndCheck(peer);
    }
}
