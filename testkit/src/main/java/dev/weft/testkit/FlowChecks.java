package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.SendResult;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A slow receiver slows its sender, and nobody else. */
interface FlowChecks {
    @Test
    default void backPressureIsFollowedByRoom(Rig rig) {
        Rig.Pair pair =
                rig.set("send-buffer", "64KiB").set("receive-window", "64KiB").connect();
        End sender = pair.dialler();
        pair.acceptor().connection().pause();
        int size = 1000;
        int limit = 500;
        int sent = sender.onWorker(() -> sendUntilRefused(sender, 0, limit, size));
        assertTrue(sent < limit, "a paused receiver must hold its sender back");

        pair.acceptor().connection().resume();
        while (sent < limit) {
            sender.expectWritable();
            int from = sent;
            sent = sender.onWorker(() -> sendUntilRefused(sender, from, limit, size));
        }
        IntStream.range(0, limit).forEach(number -> pair.acceptor().expect(number, size));
    }

    private static int sendUntilRefused(End sender, int from, int limit, int size) {
        for (int number = from; number < limit; number++) {
            SendResult result = sender.connection().trySend(End.message(number, size), 0, size);
            if (result != SendResult.SENT) {
                assertEquals(SendResult.BACK_PRESSURED, result);
                return number;
            }
        }
        return limit;
    }

    @Test
    default void aPausedConnectionHoldsItsMessagesWhileOthersFlow(Rig rig) {
        Rig.Pair paused = rig.connect();
        Rig.Pair other = rig.connect();
        paused.acceptor().onWorker(() -> {
            paused.acceptor().connection().pause();
            return true;
        });
        rig.await(paused.dialler().send(1, 100));
        paused.dialler().send(2, rig.largestMessage());

        other.dialler().send(3, rig.largestMessage() / 4);
        other.acceptor().expect(3, rig.largestMessage() / 4);
        paused.acceptor().send(4, 100);
        paused.dialler().expect(4, 100);
        paused.acceptor().expectNothingYet();

        paused.acceptor().connection().resume();
        paused.acceptor().expect(1, 100);
        paused.acceptor().expect(2, rig.largestMessage());
    }

    @Test
    default void aBusyWorkerLosesNothing(Rig rig) {
        Rig.Pair pair = rig.connect();
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        BlockingQueue<Boolean> gate = new LinkedBlockingQueue<>();
        // With the receiver's worker held, the link's own queues fill up.
        pair.acceptor().connection().worker().execute(() -> Waits.take(gate, Duration.ofMinutes(1), "the release"));
        int size = rig.largestMessage() / 32;
        try {
            IntStream.range(0, 16).forEach(number -> pair.dialler().send(number, size));
            pair.dialler().connection().worker().schedule(() -> release.complete(true), Duration.ofMillis(100));
            rig.await(release);
        } finally {
            gate.add(true);
        }
        IntStream.range(0, 16).forEach(number -> pair.acceptor().expect(number, size));
    }
}
