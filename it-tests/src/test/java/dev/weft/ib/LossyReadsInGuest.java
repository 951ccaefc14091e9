package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.Block;
import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.it.harness.Soak;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Puts and gets while packets are lost. Soft-RoCE may break a link in the middle of a read that it then
 * reports as done, but no byte may be wrong.
 */
class LossyReadsInGuest {
    /** Just past a piece, a packet or the size from which a buffer is registered, and less than a read's mark. */
    private static final int[] SIZES = {65_539, 3, 131_073, 8193, 200_711};

    @AfterEach
    void stopLosing() {
        SoftRoce.stopLosing();
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void everyByteArrivesRightThoughLinksMayBreak() throws Exception {
        SoftRoce.lose(2);
        try (Node users = node(0);
                Node owners = node(1);
                Block block = owners.allocate(250_000)) {
            CompletableFuture<Long> shared = new CompletableFuture<>();
            String peer = owners.listen(
                            "ib://rxe1:1",
                            (from, message) -> shared.complete(
                                    from.share(block, Access.READ_WRITE).key()))
                    .peer();
            Connection user = users.connect(peer, (from, message) -> {}).get();
            user.send(new byte[1]);
            long key = shared.get();
            long messagesBefore = SoftRoce.messages();
            long verified = 0;

            for (int number = 0; number < SIZES.length * Soak.count(2, 60); number++) {
                // No two share their bytes, so a buffer's older contents cannot pass for new ones.
                byte[] bytes = new byte[SIZES[number % SIZES.length]];
                new SplittableRandom(number).nextBytes(bytes);
                user.put(key, number, buffer(number, bytes.length).put(0, bytes))
                        .get();
                assertEquals(ByteBuffer.wrap(bytes), block.slice(number, bytes.length), "put " + number);
                ByteBuffer back = buffer(number, bytes.length);
                user.get(key, number, back).get();
                assertEquals(ByteBuffer.wrap(bytes), back, "get " + number);
                verified += 2L * bytes.length;
            }

            // What cannot have come in the messages that the driver counted, even if all were full, came by RDMA.
            long direct = verified - (SoftRoce.messages() - messagesBefore) * Buffers.MESSAGE_SIZE;
            String figures = "Linux %s: %d bytes verified, at least %d of them by RDMA; %d failovers"
                    .formatted(
                            System.getProperty("os.version"),
                            verified,
                            direct,
                            user.counters().failovers());
            System.out.println(figures);
            assertTrue(direct > verified / 8, figures);
        }
    }

    private static ByteBuffer buffer(int number, int size) {
        return number % 2 == 0 ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size);
    }

    private static Node node(int adapter) {
        NodeBuilder builder = Weft.builder().set("transports", "ib").set("ib.devices", "rxe" + adapter);
        Stream.of("probe", "connect", "handshake", "peer", "close")
                .forEach(wait -> builder.set(wait + "-timeout", "2m"));
        return builder.open();
    }
}
