package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the application's handler, so that its exception fails only its own connection. */
final class Callbacks {
    private static final Logger LOG = LoggerFactory.getLogger(Callbacks.class);

    private final Session session;
    private final Connection connection;
    private final MessageHandler handler;

    Callbacks(Session session, Connection connection, MessageHandler handler) {
        this.session = session;
        this.connection = connection;
        this.handler = handler;
    }

    void message(Message message) {
        try {
            handler.onMessage(connection, message);
        } catch (Throwable e) {
            failed("onMessage", e);
        }
    }

    /** Returns exactly the application's room for the next message, if it gives any. */
    @Nullable
    ByteBuffer bufferFor(int size) {
        try {
            ByteBuffer room = handler.bufferFor(connection, size);
            if (room == null || session.hasFailed()) {
                return null;
            }
            if (room.isReadOnly() || room.remaining() < size) {
                throw new IllegalArgumentException(
                        "a message of " + size + " bytes needs that much writable room, which " + room + " lacks");
            }
            return room.slice(room.position(), size);
        } catch (Throwable e) {
            failed("bufferFor", e);
            return null;
        }
    }

    void open() {
        call("onOpen", MessageHandler::onOpen);
    }

    void writable() {
        call("onWritable", MessageHandler::onWritable);
    }

    void endOfInput() {
        call("onEndOfInput", MessageHandler::onEndOfInput);
    }

    void pathChanged(ConnectionPath previous) {
        call("onPathChanged", (target, changed) -> target.onPathChanged(changed, previous));
    }

    void close(@Nullable WeftException failure) {
        try {
            handler.onClose(connection, failure);
        } catch (Throwable e) {
            LOG.warn("onClose threw for the connection to {}", connection.peer(), e);
        }
    }

    private void call(String name, BiConsumer<MessageHandler, Connection> callback) {
        if (!session.hasFailed()) {
            try {
                callback.accept(handler, connection);
            } catch (Throwable e) {
                failed(name, e);
            }
        }
    }

    private void failed(String name, Throwable cause) {
        LOG.warn("{} threw, which fails the connection to {}", name, connection.peer(), cause);
        // Only the type goes to the peer: an exception's message may hold what is not the peer's to see.
        session.fail(
                ErrorCode.HANDLER_FAILED, name + " threw " + cause.getClass().getName(), cause);
    }
}
