package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Named.named;

import dev.weft.Connection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A future that nobody watches costs no packet, and one that somebody watches does not wait for a tick. */
class AcknowledgementsTest {
    @RegisterExtension
    final World world = new World();

    private Connection peer;
    private int writes;

    @BeforeEach
    void exchangeWithoutWatching() {
        peer = world.connect();
        world.atServer.alsoOnMessage = Connection::send;
        exchange(100);
        world.one.faults().tap(bytes -> writes++);
    }

    static Stream<Named<Consumer<CompletableFuture<Void>>>> waysToWatch() {
        CompletableFuture<Void> done = CompletableFuture.completedFuture(null);
        return Stream.of(
                named("isDone", sent -> assertFalse(sent.isDone())),
                named("getNow", sent -> sent.getNow(null)),
                named("thenRun", sent -> sent.thenRun(() -> {})),
                named("thenCompose", sent -> done.thenCompose(nothing -> sent)),
                named(
                        "get on another thread",
                        sent -> CompletableFuture.runAsync(
                                        () -> assertThrows(TimeoutException.class, () -> sent.get(0, TimeUnit.SECONDS)))
                                .join()));
    }

    @Test
    void aRequestAndItsReplyAreOneWriteEach() {
        exchange(10);

        assertEquals(20, writes);
    }

    @ParameterizedTest
    @MethodSource("waysToWatch")
    void aLateWatcherNeedsNoTick(Consumer<CompletableFuture<Void>> watch) {
        CompletableFuture<Void> sent = sendUnanswered();
        assertEquals(1, writes);

        watch.accept(sent);
        settle();

        assertTrue(sent.isDone());
    }

    @Test
    void aWatcherThatGivesNoSignWaitsForOneTickOnlyOnce() {
        CompletableFuture<Void> first = CompletableFuture.allOf(sendUnanswered());
        assertTrue(world.until(first::isDone) <= 30);

        assertTrue(CompletableFuture.allOf(sendUnanswered()).isDone());
    }

    @Test
    void aSecondUnansweredMessageAsksForBoth() {
        CompletableFuture<Void> first = sendUnanswered();
        CompletableFuture<Void> second = sendUnanswered();

        assertTrue(first.isDone() && second.isDone());
    }

    private CompletableFuture<Void> sendUnanswered() {
        world.atServer.alsoOnMessage = (from, message) -> {};
        CompletableFuture<Void> sent = peer.send(message(64));
        settle();
        return sent;
    }

    private void exchange(int times) {
        for (int i = 0; i < times; i++) {
            peer.send(message(64));
            settle();
        }
    }

    /** Lets all happen that needs no time. */
    private void settle() {
        for (int i = 0; i < 6; i++) {
            world.poll();
        }
    }
}
