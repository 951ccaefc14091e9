package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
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
import java.util.concurrent.CompletableFuture;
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

    @Test
    void accessesCrossTheSegmentsOfABlock() {
        byte[] content = new byte[SIZE];
        new SplittableRandom(2).nextBytes(content);
        try (Node server = open();
                Node client = open();
                Block block = server.allocate((long) Block.SEGMENT_SIZE + SIZE)) {
            String peer = server.listen("shm:///", (from, message) -> {
                        long key = from.share(block, Access.READ_WRITE).key();
                        from.send(ByteBuffer.allocate(Long.BYTES).putLong(0, key));
                    })
                    .peer();
            CompletableFuture<Long> key = new CompletableFuture<>();
            Connection connection = client.connect(peer, (from, message) -> key.complete(message.getLong(0)))
                    .join();
            connection.send(new byte[0]);
            int before = 1001;
            connection
                    .put(key.join(), Block.SEGMENT_SIZE - before, ByteBuffer.wrap(content))
                    .join();
            assertEquals(ByteBuffer.wrap(content, 0, before), block.slice(Block.SEGMENT_SIZE - before, before));
            assertEquals(
                    ByteBuffer.wrap(content, before, SIZE - before), block.slice(Block.SEGMENT_SIZE, SIZE - before));
            ByteBuffer back = ByteBuffer.allocateDirect(SIZE);
            connection.get(key.join(), Block.SEGMENT_SIZE - before, back).join();
            assertEquals(ByteBuffer.wrap(content), back);
            assertTrue(
                    server.connections().iterator().next().counters().bytesReceived() < SIZE, "the put went by frames");
        }
    }

    private static Node open() {
        return Weft.builder().set("transports", "shm").open();
    }
}
