package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.it.harness.Soak;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Many connects at once to a healthy listener all succeed, with the default time-outs. */
class ConnectBurstSoakTest {
    @ParameterizedTest
    @CsvSource({
        "auto, tcp://127.0.0.1:0, false",
        "auto, tcp://127.0.0.1:0, true",
        "tcp, tcp://127.0.0.1:0, false",
        "shm, shm:///, false"
    })
    void noneFails(String transports, String uri, boolean byNodeAddress) {
        assumeTrue(!transports.equals("shm") || System.getProperty("os.name").equals("Linux"), "shm needs Linux");
        int count = Soak.count(100, 3000);
        List<CompletableFuture<Integer>> echoes =
                Stream.generate(CompletableFuture<Integer>::new).limit(count).toList();
        try (Node listening = Weft.builder().set("transports", transports).open();
                Node dialling = Weft.builder().set("transports", transports).open()) {
            Listener listener = listening.listen(uri, Connection::send);
            String peer = byNodeAddress ? listener.address().toString() : listener.peer();
            List<CompletableFuture<Connection>> connects = echoes.stream()
                    .map(echo -> dialling.connect(
                            peer,
                            (from, message) -> echo.complete(
                                    ByteBuffer.wrap(message.toByteArray()).getInt())))
                    .toList();
            for (int i = 0; i < count; i++) {
                connects.get(i).join().send(ByteBuffer.allocate(4).putInt(0, i));
            }
            assertEquals(
                    IntStream.range(0, count).boxed().toList(),
                    echoes.stream().map(CompletableFuture::join).toList());
        }
    }
}
