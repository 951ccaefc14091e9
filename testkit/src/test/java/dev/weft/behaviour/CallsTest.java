package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Part;
import dev.weft.Payload;
import dev.weft.WeftException;
import dev.weft.testkit.Faults.Cut;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call is handled once and has one outcome, whatever else the connection is doing. */
class CallsTest {
    static final Duration PATIENCE = Duration.ofDays(1);

    @RegisterExtension
    final World world = new World();

    private void assertReply(int size, CompletableFuture<Payload> call) {
        try (Payload reply = world.await(call)) {
            assertArrayEquals(message(size), reply.toByteArray());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 32_704, 32_705, 32_769, 262_145, 9_000_001})
    void aReplyComesBackWhole(int size) {
        Connection peer = world.connect();
        assertReply(size, peer.call(message(size), PATIENCE));
        assertReply(size, world.accepted().call(message(size), PATIENCE));
        world.closeAndCheck(peer);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 300_000})
    void aRequestAndAReplyAreCopiedFromAnyKindOfSource(int size) {
        Connection peer = world.connect();
        List<Call> calls = world.atServer.keepCalls();
        world.atServer.alsoOnCall = request -> assertArrayEquals(message(size), request.toByteArray());
        ByteBuffer bytes =
                ByteBuffer.allocateDirect(size + 3).put(3, message(size)).position(3);
        Part[] parts = {Part.of(bytes.slice(3, 7)), Part.of(bytes.slice(10, size - 7))};
        List<CompletableFuture<Payload>> replies =
                List.of(peer.call(bytes, PATIENCE), peer.call(List.of(parts), PATIENCE));
        world.until(() -> calls.size() == 2);
        calls.get(0).reply(bytes);
        calls.get(1).reply(parts);
        assertEquals(3, bytes.position());
        bytes.put(new byte[size]);
        assertReply(size, replies.get(0));
        try (Payload reply = world.await(replies.get(1))) {
            CompletableFuture<Payload> again = peer.call(reply, PATIENCE);
            world.until(() -> calls.size() == 3);
            calls.get(2).reply(reply);
            assertReply(size, again);
        }
        world.closeAndCheck(peer);
    }

    @Test
    void callsCompleteInTheOrderOfTheirAnswers() {
        Connection peer = world.connect();
        List<Call> calls = world.atServer.keepCalls();
        CompletableFuture<Payload> first = peer.call(message(1), PATIENCE);
        CompletableFuture<Payload> second = peer.call(message(1), PATIENCE);
        world.until(() -> calls.size() == 2);
        calls.get(1).reply(message(2));
        assertReply(2, second);
        assertFalse(first.isDone());
        calls.get(0).reply(message(1));
        assertReply(1, first);
    }

    @Test
    void aLargeRequestOrReplyDelaysNoOther() {
        Connection peer = world.connect();
        int[] handled = {0};
        world.atServer.alsoOnCall = request -> handled[0]++;
        CompletableFuture<Payload> large = peer.call(message(32 << 20), PATIENCE);
        assertReply(64, peer.call(message(64), PATIENCE));
        assertReply(200_000, peer.call(message(200_000), PATIENCE));
        assertEquals(2, handled[0]);
        world.until(() -> handled[0] == 3);
        assertReply(64, peer.call(message(64), PATIENCE));
        assertReply(200_000, peer.call(message(200_000), PATIENCE));
        assertFalse(large.isDone());
        assertReply(32 << 20, large);
    }

    @Test
    void anErrorReachesTheCallerAndFailsOnlyItsCall() {
        Connection peer = world.connect();
        world.atServer.onCall = (request, call) -> call.fail("no block\n" + "x".repeat(5000));
        WeftException failure = world.failure(peer.call(message(1), PATIENCE), ErrorCode.CALL_FAILED, "no block\\x0a");
        assertTrue(failure.getMessage().endsWith("a" + "x".repeat(991)));

        world.atServer.onCall = (request, call) -> {
            throw new IllegalStateException("a secret");
        };
        failure = world.failure(peer.call(message(50_000), PATIENCE), ErrorCode.CALL_FAILED, "IllegalStateException");
        assertFalse(failure.getMessage().contains("secret"));
        world.closeAndCheck(peer);
    }

    @Test
    void aHandlerThatTakesNoCallsSaysSo() {
        world.connect();
        world.server.listen("one://plain", (from, message) -> {});
        Connection peer = world.await(world.client.connect("one://plain", world.atClient));
        world.failure(peer.call(message(1), PATIENCE), ErrorCode.CALL_FAILED, "takes no calls");
    }

    @Test
    void anAnswerThatThrowsLeavesTheCallOpenAndASecondOneThrows() {
        Connection peer = world.connect("max-message-size=100000");
        List<Call> calls = world.atServer.keepCalls();
        assertEquals(
                ErrorCode.MESSAGE_TOO_LARGE,
                assertThrows(WeftException.class, () -> peer.call(message(100_001), PATIENCE))
                        .code());
        CompletableFuture<Payload> reply = peer.call(message(100_000), PATIENCE);
        world.until(() -> calls.size() == 1);
        Call call = calls.get(0);
        assertThrows(WeftException.class, () -> call.reply(message(100_001)));
        call.reply(message(100_000));
        assertThrows(IllegalStateException.class, () -> call.reply(message(1)));
        assertThrows(IllegalStateException.class, () -> call.fail("late"));
        assertThrows(IllegalStateException.class, () -> call.replyBorrowed(ByteBuffer.allocate(50_000)));
        assertReply(100_000, reply);
        world.closeAndCheck(peer);
        assertFalse(call.isCancelled() || call.cancelled().isDone());
    }

    @Test
    void eachDeadlineFailsItsCallOnTimeAndTellsTheHandler() {
        Connection peer = world.connect();
        List<Call> calls = world.atServer.keepCalls();
        CompletableFuture<Payload> later = peer.call(message(1), Duration.ofMillis(700));
        CompletableFuture<Payload> sooner = peer.call(message(1), Duration.ofMillis(300));
        world.failure(peer.call(message(1), Duration.ZERO), ErrorCode.DEADLINE_EXCEEDED, "no reply");
        assertEquals(300, world.until(sooner::isDone));
        world.failure(sooner, ErrorCode.DEADLINE_EXCEEDED, "300 ms");
        world.await(calls.get(1).cancelled());
        assertFalse(calls.get(0).isCancelled());
        world.failure(later, ErrorCode.DEADLINE_EXCEEDED, "700 ms");
        world.until(calls.get(0)::isCancelled);
        assertEquals(2, calls.size());
        world.closeAndCheck(peer);
    }

    @Test
    void aDeadlineHoldsWhileThePeerIsSilent() {
        Connection peer = world.connect();
        world.stopped.add(world.server);
        assertEquals(2000, world.until(peer.call(message(3_000_000), Duration.ofSeconds(2))::isDone));
        world.stopped.clear();
        world.closeAndCheck(peer);
    }

    @Test
    void aCancelledCallFreesItsSlotAndItsLateAnswerReachesNobody() {
        Connection peer = world.connect();
        List<Call> calls = world.atServer.keepCalls();
        CompletableFuture<Payload> cancelled = peer.call(message(1), PATIENCE);
        world.until(() -> calls.size() == 1);
        CompletableFuture<Void> told = calls.get(0).cancelled();
        assertTrue(cancelled.cancel(false));
        world.await(told);
        world.run(5);

        CompletableFuture<Payload> next = peer.call(message(1), PATIENCE);
        world.until(() -> calls.size() == 2);
        calls.get(0).reply(message(3));
        assertTrue(calls.get(0).replyBorrowed(ByteBuffer.allocate(50_000)).isDone());
        calls.get(1).reply(message(4));
        assertReply(4, next);
        world.closeAndCheck(peer);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void cancellingStopsALargeRequestOrReplyOnItsWay(boolean isReplying) {
        Connection peer = world.connect();
        int size = 16 << 20;
        long before = world.one.faults().bytesCarried() + (isReplying ? size : 0);
        CompletableFuture<Payload> call = peer.call(message(size), PATIENCE);
        world.until(() -> world.one.faults().bytesCarried() > before + (1 << 20));
        call.cancel(false);
        world.until(() -> world.client.bufferedBytes() + world.server.bufferedBytes() < 64 << 10);
        assertTrue(world.one.faults().bytesCarried() < before + size / 2);
        world.closeAndCheck(peer);
    }

    @Test
    void aWorkerIsRefusedBeyondTheBoundButACallbackFindsItsSlotFree() {
        Connection peer = world.connect();
        List<Call> calls = world.atServer.keepCalls();
        List<CompletableFuture<Payload>> replies = IntStream.range(0, Connection.MAX_OPERATIONS)
                .mapToObj(i -> peer.call(message(1), PATIENCE))
                .toList();
        world.failure(peer.call(message(1), PATIENCE), ErrorCode.QUEUE_FULL, "1024 calls");
        world.failure(peer.fetchAdd(0, 0, 0), ErrorCode.QUEUE_FULL, "cannot wait");
        CompletableFuture<Payload> next = replies.get(7).thenCompose(reply -> peer.call(message(1), PATIENCE));
        world.until(() -> calls.size() == Connection.MAX_OPERATIONS);
        calls.get(7).reply(message(0));
        world.until(() -> calls.size() == Connection.MAX_OPERATIONS + 1);
        calls.get(Connection.MAX_OPERATIONS).reply(message(5));
        assertReply(5, next);
    }

    @Test
    void aWorkerIsRefusedAtTheCeilingOfMemoryAndItsConnectionLives() {
        Connection peer = world.connect("max-buffered-bytes=2MiB");
        List<CompletableFuture<Payload>> replies = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            replies.add(peer.call(message(200_000), PATIENCE));
        }
        assertTrue(world.client.bufferedBytes() < 3 << 20);
        world.failure(replies.get(29), ErrorCode.QUEUE_FULL, "max-buffered-bytes");
        replies.removeIf(CompletableFuture::isCompletedExceptionally);
        assertTrue(replies.size() >= 4);
        replies.forEach(reply -> assertReply(200_000, reply));
        world.closeAndCheck(peer);
    }

    @ParameterizedTest
    @ValueSource(ints = {30_000, 200_000})
    void aCallerThatTakesNoRepliesCannotFillTheServer(int size) {
        world.serve("max-buffered-bytes=2MiB");
        Connection peer = world.connect("receive-window=16KiB");
        world.atServer.onCall = (request, call) -> call.reply(message(size));
        peer.pause();
        // The server's own calls overdraw too, which must not excuse its replies.
        IntStream.range(0, 5).forEach(i -> world.accepted().call(message(100_000), PATIENCE));
        CompletableFuture<Void> all = CompletableFuture.allOf(IntStream.range(0, 200)
                .mapToObj(i -> peer.call(message(1), PATIENCE).thenAccept(Payload::close))
                .toArray(CompletableFuture<?>[]::new));
        world.run(2000);
        peer.resume();
        awaitWithinMemory(all, 3 << 20);
    }

    @ParameterizedTest
    @ValueSource(ints = {20_000, 200_000})
    void twoEndsThatAskEachOtherForMoreThanFitsBothGoOn(int size) {
        Connection peer = world.connect("max-buffered-bytes=1MiB");
        byte[] reply = message(size);
        world.atServer.onCall = (request, call) -> call.reply(reply);
        world.atClient.onCall = world.atServer.onCall;
        List<CompletableFuture<Void>> calls = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            calls.add(peer.call(message(1), PATIENCE).thenAccept(Payload::close));
            calls.add(world.accepted().call(message(1), PATIENCE).thenAccept(Payload::close));
        }
        awaitWithinMemory(CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new)), 2 << 20);
        world.closeAndCheck(peer);
    }

    private void awaitWithinMemory(CompletableFuture<Void> calls, long most) {
        long millis = world.until(() -> {
            assertTrue(world.server.bufferedBytes() < most, world.server.bufferedBytes() + " bytes are held");
            return calls.isDone();
        });
        assertTrue(millis < 3000, millis + " ms");
        calls.join();
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 400_000})
    void aPauseHoldsRequestsAndAnswers(int size) {
        Connection peer = world.connect();
        int[] handled = {0};
        world.atServer.alsoOnCall = request -> handled[0]++;
        world.accepted().pause();
        peer.pause();
        CompletableFuture<Payload> reply = peer.call(message(size), PATIENCE);
        world.run(500);
        world.accepted().resume();
        assertEquals(0, handled[0]);
        world.run(500);
        assertEquals(1, handled[0]);
        peer.resume();
        assertFalse(reply.isDone());
        assertReply(size, reply);
        world.closeAndCheck(peer);
    }

    @Test
    void aBorrowedReplyIsFreeOnlyOnceNothingReadsIt() {
        Connection peer = world.connect();
        world.atServer.onCall = (request, call) -> {
            ByteBuffer lent = ByteBuffer.allocateDirect(2_000_000).put(0, message(2_000_000));
            call.replyBorrowed(lent).thenRun(() -> {
                lent.put(new byte[2_000_000]);
                world.atServer.events.add("free");
            });
        };
        world.one.faults().cutAfter(1_900_000, Cut.SILENT);
        assertReply(2_000_000, peer.call(message(1), PATIENCE));
        assertEquals(1, peer.counters().failovers());
        world.until(() -> world.atServer.events.contains("free"));
    }

    @Test
    void aCutAtAnyByteOfACallNeitherLosesNorRepeatsIt() {
        Connection peer = world.connect();
        int[] handled = {0};
        world.atServer.alsoOnCall = request -> handled[0]++;
        int calls = 0;
        // Every byte of the frames round a payload, and some of the payload.
        for (int at = 0; at < 66_400; at += at % 33_000 < 400 ? 1 : 1_630) {
            for (int size : at < 100 ? new int[] {10, 33_000} : new int[] {33_000}) {
                world.one.faults().cutAfter(at, Cut.LOUD);
                assertReply(size, peer.call(message(size), PATIENCE));
                assertEquals(++calls, handled[0]);
            }
        }
        assertTrue(peer.counters().failovers() > calls / 2, peer.counters().failovers() + " failovers");
        world.closeAndCheck(peer);
    }
}
