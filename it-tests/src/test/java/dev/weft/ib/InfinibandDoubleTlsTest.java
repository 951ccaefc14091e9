package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.it.harness.Keys;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InfinibandDoubleTlsTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBorrowedMessageCrossesTheFabricInPlainTextOnlyWithoutTls(boolean isSecured, @TempDir Path folder) {
        Map<String, String> tls = isSecured ? Keys.settings(folder) : Map.of();
        byte[] bytes = InfinibandDouble.SECRET.repeat(40_000).getBytes(StandardCharsets.US_ASCII);
        try (Node listener = open("hca1", tls);
                Node dialler = open("hca0", tls)) {
            int seenBefore = InfinibandDouble.secretsSeen();
            CompletableFuture<byte[]> received = new CompletableFuture<>();
            String peer = listener.listen("ib://hca1", (from, message) -> received.complete(message.toByteArray()))
                    .peer();
            Connection connection = dialler.connect(peer, (from, message) -> {}).join();

            connection
                    .sendBorrowed(ByteBuffer.allocateDirect(bytes.length).put(0, bytes))
                    .join();

            assertArrayEquals(bytes, received.join());
            assertEquals(isSecured, InfinibandDouble.secretsSeen() == seenBefore);
        }
    }

    private static Node open(String adapter, Map<String, String> tls) {
        NodeBuilder builder = Weft.builder();
        InfinibandDouble.attach(builder, adapter);
        Stream.of("probe", "connect", "handshake").forEach(wait -> builder.set(wait + "-timeout", "1m"));
        tls.forEach(builder::set);
        return builder.open();
    }
}
