package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.SendResult;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One end of a simulated connection. It remembers what Weft accepted from it and what Weft told it. */
class Party implements MessageHandler {
    final List<ByteBuffer> received = new ArrayList<>();
    final List<String> events = new ArrayList<>();
    private final List<Sent> sent = new ArrayList<>();
    Connection connection;
    WeftException failure;

    private record Sent(ByteBuffer bytes, CompletableFuture<Void> outcome) {}

    /** The ways to send. */
    enum Way {
        TRY_SEND,
        SEND,
        BORROWED
    }

    void send(byte[] bytes, Way way) {
        switch (way) {
            case TRY_SEND -> {
                if (connection.trySend(bytes, 0, bytes.length) == SendResult.SENT) {
                    sent.add(new Sent(ByteBuffer.wrap(bytes), CompletableFuture.completedFuture(null)));
                }
            }
            case SEND -> remember(bytes, connection.send(bytes));
            case BORROWED -> {
                ByteBuffer lent = ByteBuffer.wrap(bytes.clone());
                CompletableFuture<Void> outcome = connection.sendBorrowed(lent);
                outcome.whenComplete((done, failed) -> Arrays.fill(lent.array(), (byte) 0));
                remember(bytes, outcome);
            }
        }
    }

    private void remember(byte[] bytes, CompletableFuture<Void> outcome) {
        if (!outcome.isCompletedExceptionally()) {
            sent.add(new Sent(ByteBuffer.wrap(bytes), outcome));
        }
    }

    boolean isClosed() {
        return events.contains("close");
    }

    /** Checks the promise for a connection that should have ended in good order. */
    void assertDeliveredTo(Party other) {
        assertNull(failure);
        assertEquals(List.of("open", "end of input", "close"), events);
        assertEquals(sent.size(), other.received.size(), "messages delivered");
        for (int i = 0; i < sent.size(); i++) {
            assertTrue(sent.get(i).bytes().equals(other.received.get(i)), "the bytes of message " + i);
            assertTrue(sent.get(i).outcome().isDone(), "the future of message " + i);
            sent.get(i).outcome().join();
        }
    }

    @Override
    public void onOpen(Connection opened) {
        connection = opened;
        events.add("open");
    }

    @Override
    public void onMessage(Connection from, Message message) {
        if (events.size() != 1) {
            events.add("a message out of turn");
        }
        received.add(ByteBuffer.wrap(message.toByteArray()));
    }

    @Override
    public void onEndOfInput(Connection ended) {
        events.add("end of input");
    }

    @Override
    public void onClose(Connection closed, WeftException cause) {
        failure = cause;
        events.add("close");
    }

    @Override
    public String toString() {
        return events + " after " + received.size() + " messages" + (failure == null ? "" : ": " + failure);
    }

    /** A listener's handler, which gives each connection a party of its own. */
    static class Host implements MessageHandler {
        final List<Party> guests = new ArrayList<>();

        Party last() {
            return guests.get(guests.size() - 1);
        }

        @Override
        public void onOpen(Connection connection) {
            guests.add(new Party());
            connection.attach(last());
            last().onOpen(connection);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            ((Party) from.attachment()).onMessage(from, message);
        }

        @Override
        public void onEndOfInput(Connection connection) {
            ((Party) connection.attachment()).onEndOfInput(connection);
        }

        @Override
        public void onClose(Connection connection, WeftException failure) {
            ((Party) connection.attachment()).onClose(connection, failure);
        }
    }
}
