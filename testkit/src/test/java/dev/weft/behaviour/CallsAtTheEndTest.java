package dev.weft.behaviour;

import static dev.weft.behaviour.CallsTest.PATIENCE;
import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Payload;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An orderly end finishes the calls under way and refuses later ones; a failure ends them all. */
class CallsAtTheEndTest {
    @RegisterExtension
    final World world = new World();

    private final List<Call> calls = world.atServer.keepCalls();

    private void assertReply(int size, CompletableFuture<Payload> call) {
        try (Payload reply = world.await(call)) {
            assertArrayEquals(message(size), reply.toByteArray());
        }
    }

    @ParameterizedTest
    @CsvSource({"true,10", "true,500000", "false,10", "false,500000"})
    void closingEitherEndFinishesWhatIsUnderWayAndRefusesTheRest(boolean callerCloses, int size) {
        Connection peer = world.connect();
        CompletableFuture<Payload> reply = peer.call(message(size), PATIENCE);
        world.until(() -> calls.size() == 1);
        CompletableFuture<Void> closed = (callerCloses ? peer : world.accepted()).close();
        world.failure(peer.call(message(size), PATIENCE), ErrorCode.CLOSED, "clos");
        world.failure(world.accepted().call(message(size), PATIENCE), ErrorCode.CLOSED, "clos");
        world.run(1000);
        assertFalse(closed.isDone());
        calls.get(0).reply(message(size));
        assertReply(size, reply);
        assertTrue(world.until(closed::isDone) < 15);
        world.closeAndCheck(peer);
        assertEquals(1, calls.size());
        world.failure(peer.call(message(size), PATIENCE), ErrorCode.CLOSED, "closed");
    }

    @ParameterizedTest
    @CsvSource({"0,10", "0,500000", "100,10", "100,500000"})
    void afterShutdownOutputThePeersMessagesPassButItsCallsFail(int millisBetween, int size) {
        Connection peer = world.connect();
        world.accepted().shutdownOutput();
        world.run(millisBetween);
        world.failure(peer.call(message(size), PATIENCE), ErrorCode.CLOSED, "clos");
        world.await(peer.send(message(size)));
        world.closeAndCheck(peer);
        assertEquals(1, world.atServer.messages.size());
        assertEquals(List.of(), calls);
    }

    @Test
    void aPausedCallerDoesNotHoldUpItsPeersClose() {
        Connection peer = world.connect();
        CompletableFuture<Payload> reply = peer.call(message(1), PATIENCE);
        peer.pause();
        world.until(() -> calls.size() == 1);
        calls.get(0).reply(message(2));
        world.await(world.accepted().close());
        assertFalse(reply.isDone());
        peer.resume();
        assertReply(2, reply);
        world.closeAndCheck(peer);
    }

    @Test
    void aCloseGoesOnWhileAReplyKeepsComing() {
        Connection peer = world.connect("close-timeout=100ms");
        CompletableFuture<Payload> reply = peer.call(message(1), PATIENCE);
        world.until(() -> calls.size() == 1);
        calls.get(0).reply(message(60 << 20));
        assertTrue(world.until(peer.close()::isDone) > 200);
        assertReply(60 << 20, reply);
        world.closeAndCheck(peer);
    }

    @Test
    void aCloseThatWaitsForAnAnswerInVainSaysSo() {
        Connection peer = world.connect();
        CompletableFuture<Payload> reply = peer.call(message(1), PATIENCE);
        world.failure(peer.close(), ErrorCode.CLOSE_TIMEOUT, "unanswered: 1");
        world.failure(reply, ErrorCode.CLOSE_TIMEOUT, "unanswered");
        world.await(calls.get(0).cancelled());
        world.awaitNoMemory();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAbortEndsEveryCallAtEveryStage(boolean callerAborts) {
        Connection peer = world.connect();
        List<CompletableFuture<Payload>> replies = IntStream.of(1, 1, 1, 9_000_000)
                .mapToObj(size -> peer.call(message(size), PATIENCE))
                .toList();
        world.until(() -> calls.size() == 3);
        calls.get(0).reply(message(9_000_000));
        CompletableFuture<Void> free = calls.get(1).replyBorrowed(ByteBuffer.allocateDirect(9_000_000));
        world.run(3);
        (callerAborts ? peer : world.accepted()).abort("enough");
        assertTrue(replies.stream().noneMatch(CompletableFuture::isDone));
        replies.forEach(
                reply -> world.failure(reply, callerAborts ? ErrorCode.ABORTED : ErrorCode.PEER_ABORTED, "enough"));
        world.await(free);
        world.await(calls.get(2).cancelled());
        calls.get(2).reply(message(100_000));
        world.awaitNoMemory();
    }

    @Test
    void anAnswerFromTheFutureOfAFailedSendLeaksNothing() {
        Connection peer = world.connect();
        peer.call(message(1), PATIENCE);
        world.until(() -> calls.size() == 1);
        Connection server = world.accepted();
        CompletableFuture<Void> answered = CompletableFuture.supplyAsync(() -> server.send(message(1)))
                .join()
                .exceptionally(failure -> {
                    calls.get(0).fail("it could not be sent");
                    return null;
                });
        server.abort("enough");
        world.await(answered);
        world.awaitNoMemory();
    }
}
