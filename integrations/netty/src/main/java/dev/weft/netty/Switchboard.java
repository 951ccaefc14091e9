package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Passes each event to the handler that is attached to its connection, so that a connection can change hands. */
final class Switchboard implements MessageHandler {
    private final MessageHandler firstHandler;

    Switchboard(MessageHandler firstHandler) {
        this.firstHandler = firstHandler;
    }

    @Override
    public void onOpen(Connection connection) {
        connection.attach(firstHandler);
        handlerOf(connection).onOpen(connection);
    }

    @Override
    public void onMessage(Connection from, Message message) {
        handlerOf(from).onMessage(from, message);
    }

    @Override
    public @Nullable ByteBuffer bufferFor(Connection from, int size) {
        return handlerOf(from).bufferFor(from, size);
    }

    @Override
    public void onWritable(Connection connection) {
        handlerOf(connection).onWritable(connection);
    }

    @Override
    public void onEndOfInput(Connection connection) {
        handlerOf(connection).onEndOfInput(connection);
    }

    @Override
    public void onClose(Connection connection, @Nullable WeftException failure) {
        handlerOf(connection).onClose(connection, failure);
    }

    private static MessageHandler handlerOf(Connection connection) {
        return (MessageHandler) Objects.requireNonNull(connection.attachment());
    }
}
