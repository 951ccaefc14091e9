package dev.weft.cli.load;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Counters;
import dev.weft.Node;
import dev.weft.Weft;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResponderTest {
    private static Node open() {
        return Weft.builder()
                .set("transports", "tcp")
                .set("send-buffer", "64k")
                .set("receive-window", "64k")
                .open();
    }

    @ParameterizedTest
    @CsvSource({"1000, 2000", "1100000, 8"})
    void aClientThatDoesNotReadHoldsTheServerBackAndLosesNoEcho(int size, int count) throws Exception {
        try (Node server = open();
                Node client = open()) {
            Verifier verifier = new Verifier(size);
            Connection connection = client.connect(
                            server.listen("tcp://127.0.0.1:0", new Responder()).peer(),
                            (from, echo) -> verifier.check(echo))
                    .get();
            connection.pause();
            CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> {
                ByteBuffer message = ByteBuffer.allocate(size);
                for (int number = 0; number < count; number++) {
                    Numbered.fill(message, number);
                    connection.send(message);
                }
                connection.shutdownOutput();
            });
            while (total(server, Counters::backPressureEvents) == 0) {
                Thread.sleep(10);
            }
            Thread.sleep(100);
            assertTrue(total(server, Counters::messagesReceived) < count);

            connection.resume();
            sending.get();
            connection.closed().get();
            assertEquals(Faults.NONE, verifier.faults(count));
        }
    }

    private static long total(Node node, Function<Counters, Long> counter) {
        return node.interfaceCounters().values().stream()
                .mapToLong(counter::apply)
                .sum();
    }
}
