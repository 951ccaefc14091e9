package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Weft;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
@Timeout(60)
class BlockMessagesTest {
    private static final int SIZE = 3 << 20;

    @Test
    void aBlockCanBeRewrittenAsSoonAsItsMessageIsSent() throws IOException, InterruptedException {
        BlockingQueue<byte[]> received = new LinkedBlockingQueue<>();
        SplittableRandom random = new SplittableRandom(1);
        try (Node server = open();
                Node client = open();
                Block block = client.allocate(SIZE)) {
            String peer = server.listen("shm:///", (from, message) -> received.add(message.toByteArray()))
                    .peer();
            Connection connection = client.connect(peer, (from, message) -> {}).join();
            boolean wasMapped = false;
            for (int i = 0; i < 20; i++) {
                byte[] content = new byte[1 + random.nextInt(SIZE)];
                random.nextBytes(content);
                ByteBuffer part = block.slice(random.nextInt(SIZE - content.length + 1), content.length);
                connection.sendBorrowed(part.put(0, content)).join();
                part.put(0, new byte[content.length]);
                assertArrayEquals(content, received.take());
                wasMapped |= Files.readAllLines(Path.of("/proc/self/maps")).stream()
                        .anyMatch(line -> line.contains(" r--s ") && line.contains("memfd:weft-"));
            }
            assertTrue(wasMapped, "the receiver never mapped the block");
        }
    }

    private static Node open() {
        return Weft.builder().set("transports", "shm").open();
    }
}
