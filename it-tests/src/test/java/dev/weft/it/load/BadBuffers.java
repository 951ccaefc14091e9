package dev.weft.it.load;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.WeftException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Hands Weft buffers that cannot be read or written, on connections to the echo server of its argument. Each must fail
 * with its cause, deliver nothing, and leave alone another connection of the same worker.
 */
final class BadBuffers {
    private static final int SMALL = 16 * 1024;
    private static final int LARGE = Traffic.MIB;
    private static final int PATIENCE_SECONDS = 20;
    private static final int FIRST_JDK_WITH_ARENAS = 22;

    private final Node node = Weft.open();
    private final ByteBuffer good = Traffic.of(1, 1, LARGE).source().limit(LARGE);
    private final String peer;

    private enum Flaw {
        TRUNCATED_MAPPING,
        CONFINED_ARENA,
        CLOSED_ARENA;

        ByteBuffer buffer(int size) throws Exception {
            if (this == TRUNCATED_MAPPING) {
                return truncatedMapping(size);
            }
            // By reflection, since these sources are for JDK 17.
            Class<?> arenas = Class.forName("java.lang.foreign.Arena");
            Object arena = arenas.getMethod(this == CONFINED_ARENA ? "ofConfined" : "ofShared")
                    .invoke(null);
            Object segment = arenas.getMethod("allocate", long.class).invoke(arena, size);
            ByteBuffer buffer = (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                    .getMethod("asByteBuffer")
                    .invoke(segment);
            if (this == CLOSED_ARENA) {
                ((AutoCloseable) arena).close();
            }
            return buffer;
        }
    }

    private BadBuffers(String peer) {
        this.peer = peer;
    }

    public static void main(String[] args) {
        Program.run(() -> new BadBuffers(args[0]).tryAll());
    }

    private void tryAll() throws Exception {
        End bystander = new End();
        boolean hasArenas = Runtime.version().feature() >= FIRST_JDK_WITH_ARENAS;
        for (Flaw flaw : hasArenas ? List.of(Flaw.values()) : List.of(Flaw.TRUNCATED_MAPPING)) {
            for (int size : List.of(SMALL, LARGE)) {
                System.out.println("lending " + size + " bytes of a " + flaw);
                lend(flaw.buffer(size));
                bystander.expectEcho();
                // Its owner can read a confined buffer, and so may copy it.
                if (flaw != Flaw.CONFINED_ARENA) {
                    System.out.println("copying " + size + " bytes of a " + flaw);
                    copy(flaw.buffer(size));
                    bystander.expectEcho();
                }
            }
            System.out.println("receiving into a " + flaw);
            receiveInto(flaw.buffer(LARGE));
            bystander.expectEcho();
        }
        new End().expectEcho();
    }

    private void lend(ByteBuffer bad) throws Exception {
        End end = new End();
        expectBadBuffer(end.connection.sendBorrowed(bad));
        end.expectFailure();
    }

    /** A call that makes the copy can refuse the message, after which the connection goes on. */
    private void copy(ByteBuffer bad) throws Exception {
        End end = new End();
        Connection connection = end.connection;
        Executor caller = Runnable::run;
        expectBadBuffer(CompletableFuture.runAsync(() -> connection.send(bad), caller));
        expectBadBuffer(CompletableFuture.runAsync(() -> connection.offer(bad), caller));
        expectBadBuffer(CompletableFuture.runAsync(() -> connection.send(bad), connection.worker()));
        expectBadBuffer(CompletableFuture.runAsync(() -> connection.trySend(bad), connection.worker()));
        end.expectEcho();
    }

    private void receiveInto(ByteBuffer bad) throws Exception {
        End end = new End();
        end.target = bad;
        end.connection.sendBorrowed(good);
        end.expectFailure();
    }

    private static void expectBadBuffer(CompletableFuture<Void> future) {
        ExecutionException failure =
                assertThrows(ExecutionException.class, () -> future.get(PATIENCE_SECONDS, SECONDS));
        WeftException cause = assertInstanceOf(WeftException.class, failure.getCause());
        assertEquals(ErrorCode.BAD_BUFFER, cause.code(), cause::toString);
        assertNotNull(cause.getCause(), cause::toString);
    }

    private static ByteBuffer truncatedMapping(int size) throws IOException {
        try (FileChannel file = FileChannel.open(Files.createTempFile("mapped", ""), READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, size);
            file.truncate(size / 2);
            return mapping;
        }
    }

    private final class End implements MessageHandler {
        final BlockingQueue<ByteBuffer> echoes = new LinkedBlockingQueue<>();
        final Connection connection = node.connect(peer, this).join();
        volatile ByteBuffer target;

        @Override
        public ByteBuffer bufferFor(Connection from, int size) {
            return target;
        }

        @Override
        public void onMessage(Connection from, Message message) {
            echoes.add(ByteBuffer.wrap(message.toByteArray()));
        }

        void expectEcho() throws Exception {
            connection.sendBorrowed(good).get(PATIENCE_SECONDS, SECONDS);
            assertEquals(good, echoes.poll(PATIENCE_SECONDS, SECONDS));
            assertEquals(0, connection.counters().failovers());
        }

        /** Expects the connection to fail, since going on would leave a gap. */
        void expectFailure() {
            expectBadBuffer(connection.closed());
            assertEquals(List.of(), List.copyOf(echoes));
            assertEquals(0, connection.counters().failovers());
        }
    }
}
