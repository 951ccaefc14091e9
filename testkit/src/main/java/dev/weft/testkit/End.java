package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import java.time.Duration;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One end of a connection. It queues what its worker reports, for the test's thread to check in order. */
final class End {
    private static final String END_OF_INPUT = "the end of input";
    private static final String CLOSE = "an orderly close";

    private final Connection connection;
    private final Duration patience;
    private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
    private final BlockingQueue<Connection> writableCalls = new LinkedBlockingQueue<>();
    private volatile boolean echoes;

    private End(Connection connection, Duration patience) {
        this.connection = connection;
        this.patience = patience;
    }

    static End of(Connection connection) {
        return (End) Objects.requireNonNull(connection.attachment());
    }

    /** Returns bytes that differ from those of any other number or size, at every offset. */
    static byte[] message(int number, int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom((long) number << 32 | size).nextBytes(bytes);
        return bytes;
    }

    Connection connection() {
        return connection;
    }

    CompletableFuture<Void> send(int number, int size) {
        return connection.send(message(number, size));
    }

    /** Sends each message back from the worker's thread, instead of queueing it. */
    void echo() {
        echoes = true;
    }

    <T> T onWorker(Supplier<T> action) {
        return Waits.result(CompletableFuture.supplyAsync(action, connection.worker()), patience);
    }

    void expect(int number, int size) {
        String what = "message " + number + " of " + size + " bytes";
        Object event = Waits.take(events, patience, what);
        assertArrayEquals(
                message(number, size), assertInstanceOf(byte[].class, event, () -> what + ", but got " + event), what);
    }

    void expectEndOfInput() {
        assertEquals(END_OF_INPUT, Waits.take(events, patience, END_OF_INPUT));
    }

    void expectClose() {
        assertEquals(CLOSE, Waits.take(events, patience, CLOSE));
    }

    void expectWritable() {
        Waits.take(writableCalls, patience, "onWritable");
    }

    void expectNothingYet() {
        assertEquals(0, events.size(), "events so far");
    }

    /** Makes an end for each connection, and feeds it. */
    record Events(Duration patience, Consumer<End> opened) implements MessageHandler {
        @Override
        public void onOpen(Connection connection) {
            End end = new End(connection, patience);
            connection.attach(end);
            opened.accept(end);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            if (of(from).echoes) {
                from.send(message);
            } else {
                of(from).events.add(message.toByteArray());
            }
        }

        @Override
        public void onCall(Connection from, Message request, Call call) {
            call.reply(request);
        }

        @Override
        public void onWritable(Connection connection) {
            of(connection).writableCalls.add(connection);
        }

        @Override
        public void onEndOfInput(Connection connection) {
            of(connection).events.add(END_OF_INPUT);
        }

        @Override
        public void onClose(Connection connection, @Nullable WeftException failure) {
            of(connection).events.add(failure == null ? CLOSE : failure);
        }
    }
}
