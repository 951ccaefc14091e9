package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.it.harness.Soak;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Large messages both ways while packets are lost. Links may break, as Linux 6.12's often do in the middle of a read
 * that it then reports as done, but no byte may be wrong.
 */
class LossyReadsInGuest {
    /** Just past a read buffer, a packet or the size from which bytes are lent, and small ones that wait behind those. */
    private static final int[] SIZES = {262_147, 3, 131_073, 524_295, 8193, 200_711, 262_144};

    private static final int MESSAGES = SIZES.length * Soak.count(2, 30);

    @BeforeEach
    void loseTwoPercent() {
        SoftRoce.lose(2);
    }

    @AfterEach
    void stopLosing() {
        SoftRoce.stopLosing();
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void everyByteArrivesRightThoughLinksMayBreak() throws Exception {
        End dialler = new End(0);
        End listener = new End(1);
        try (Node first = node(0);
                Node second = node(1)) {
            first.connect(second.listen("ib://rxe1:1", listener).peer(), dialler)
                    .get();

            for (int number = 0; number < MESSAGES; number += SIZES.length) {
                List<CompletableFuture<Void>> sends = new ArrayList<>();
                for (int i = 0; i < SIZES.length; i++) {
                    sends.add(dialler.send(number + i));
                    sends.add(listener.send(number + i));
                }
                for (CompletableFuture<Void> send : sends) {
                    send.get();
                }
            }
            dialler.opened.get().close().get();
            listener.opened.get().closed().get();

            dialler.check();
            listener.check();
        } finally {
            // The reason for an abort is lost if the link breaks too.
            assertEquals("", dialler.fault + listener.fault);
        }
    }

    private static Node node(int adapter) {
        NodeBuilder builder = Weft.builder().set("transports", "ib").set("ib.devices", "rxe" + adapter);
        Stream.of("probe", "connect", "handshake", "peer", "close")
                .forEach(wait -> builder.set(wait + "-timeout", "2m"));
        return builder.open();
    }

    /** No two large messages share their bytes, so a buffer's older contents cannot pass for new ones. */
    private static byte[] message(int sender, int number) {
        byte[] bytes = new byte[SIZES[number % SIZES.length]];
        new SplittableRandom(2L * number + sender).nextBytes(bytes);
        return bytes;
    }

    private static final class End implements MessageHandler {
        final CompletableFuture<Connection> opened = new CompletableFuture<>();
        volatile String fault = "";
        private final int adapter;
        private final long receivesBefore;
        private int messages;
        private long verified;

        End(int adapter) {
            this.adapter = adapter;
            receivesBefore = receives();
        }

        /** Each size is lent in place in one round, and copied in the next. */
        CompletableFuture<Void> send(int number) throws Exception {
            byte[] bytes = message(adapter, number);
            return number % 2 == 0
                    ? opened.get()
                            .sendBorrowed(
                                    ByteBuffer.allocateDirect(bytes.length).put(0, bytes))
                    : opened.get().send(bytes);
        }

        @Override
        public void onOpen(Connection connection) {
            opened.complete(connection);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            int wrong = Arrays.mismatch(message(1 - adapter, messages), message.toByteArray());
            if (wrong >= 0) {
                fault = "message " + messages + " of " + message.size() + " bytes is wrong from byte " + wrong;
                from.abort(fault);
                return;
            }
            messages++;
            verified += message.size();
        }

        void check() throws Exception {
            // What cannot have come in the sends that the driver counted, even if all were full, was read.
            long sends = receives() - receivesBefore;
            long read = verified - sends * Buffers.MESSAGE_SIZE;
            String figures = "rxe%d on Linux %s: %d bytes verified, at least %d of them read; %d failovers"
                    .formatted(
                            adapter,
                            System.getProperty("os.version"),
                            verified,
                            read,
                            opened.get().counters().failovers());
            System.out.println(figures);
            assertEquals(MESSAGES, messages, figures);
            assertTrue(sends > 0 && read > verified / 4, figures);
        }

        private long receives() {
            return SoftRoce.counter(adapter, "rdma_recvs");
        }
    }
}
