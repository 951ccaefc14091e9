package dev.weft.it.load;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.examples.Echo;
import dev.weft.it.harness.Wait;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Fills its own heap for a while, under running echoes with the {@link Echo} of its argument and with one of its own.
 * Afterwards each connection must move or have failed with a cause, and both nodes must work.
 */
final class HeapSpike {
    private static final long SPIKE_MILLIS = 1000;
    private static final Duration PATIENCE = Duration.ofSeconds(45);

    @SuppressWarnings("UnusedVariable") // It keeps the heap full.
    private static volatile Object[] ballast;

    private HeapSpike() {}

    public static void main(String[] args) {
        Program.run(() -> {
            Node node = Weft.open();
            List<String> peers = List.of(args[0], Program.listen(Weft.open(), new Echo()));
            List<Rally> rallies = new ArrayList<>();
            for (String peer : peers) {
                rallies.add(new Rally(node, peer, 64));
                rallies.add(new Rally(node, peer, 256 * 1024));
            }
            rallies.forEach(rally -> assertEquals("moves", rally.awaitOutcome()));

            fillHeap();

            for (Rally rally : rallies) {
                System.out.println("after the spike: " + rally.awaitOutcome());
                rally.end();
            }
            for (String peer : peers) {
                Rally fresh = new Rally(node, peer, 256 * 1024);
                assertEquals("moves", fresh.awaitOutcome());
                fresh.end();
            }
        });
    }

    private static void fillHeap() throws InterruptedException {
        Thread.sleep(1); // Linking the call may need memory.
        for (int length = 1 << 16; length > 0; ) {
            try {
                Object[] more = new Object[length];
                more[0] = ballast;
                ballast = more;
            } catch (OutOfMemoryError full) {
                length /= 16;
            }
        }
        Thread.sleep(SPIKE_MILLIS);
        ballast = null;
    }

    /** One message at a time, each sent when the echo of the last has come. */
    private static final class Rally implements MessageHandler {
        private static final int DIFFERENT_MESSAGES = 100;

        private final Traffic traffic;
        private final ByteBuffer source;
        private final Connection connection;
        private volatile CompletableFuture<Void> lastSend;
        private volatile int echoes;
        private volatile boolean isEnding;
        private volatile IllegalStateException wrongEcho;

        Rally(Node node, String peer, int size) {
            traffic = Traffic.of(1, DIFFERENT_MESSAGES, size);
            source = traffic.source();
            connection = node.connect(peer, this).join();
        }

        @Override
        public void onOpen(Connection opened) {
            lastSend = opened.send(traffic.message(source, 0));
        }

        @Override
        public void onMessage(Connection from, Message message) {
            int next = echoes + 1;
            try {
                if (traffic.verify(message) != echoes % DIFFERENT_MESSAGES) {
                    throw new IllegalStateException("echo " + echoes + " is out of turn");
                }
            } catch (IllegalStateException e) {
                wrongEcho = e;
            }
            echoes = next;
            if (!isEnding) {
                lastSend = from.send(traffic.message(source, next % DIFFERENT_MESSAGES));
            }
        }

        String awaitOutcome() {
            int enough = echoes + 10;
            CompletableFuture<Void> closed = connection.closed();
            Wait.until(PATIENCE, () -> echoes >= enough || closed.isDone(), () -> "it neither moves nor has failed");
            if (!closed.isDone()) {
                return "moves";
            }
            Throwable failure = closed.handle((none, cause) -> cause).join();
            WeftException cause = assertInstanceOf(
                    WeftException.class, failure instanceof WeftException ? failure : failure.getCause());
            assertFalse(cause.getMessage().isBlank());
            return cause.code() + " " + cause.getMessage();
        }

        void end() {
            isEnding = true;
            CompletableFuture<Void> closed = connection.close();
            Wait.until(PATIENCE, () -> closed.isDone() && lastSend.isDone(), () -> "a future stays open");
            assertNull(wrongEcho);
        }
    }
}
