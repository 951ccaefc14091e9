package dev.weft.core.session;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.WeftException;
import dev.weft.core.memory.ApplicationBuffers;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls the application's handler, in the promised order. What the handler throws comes out as a {@link WeftException},
 * with which the session then fails.
 */
final class Callbacks {
    private static final Logger LOG = LoggerFactory.getLogger(Callbacks.class);

    private enum Told {
        NOTHING,
        OPEN,
        END_OF_INPUT,
        CLOSE
    }

    private final MessageHandler handler;

    @SuppressWarnings("NullAway.Init") // No callback comes before open().
    private Connection connection;

    private Told told = Told.NOTHING;
    private boolean isLinkDown;
    private boolean hasToldGoAway;

    Callbacks(MessageHandler handler) {
        this.handler = handler;
    }

    boolean hasEndedInput() {
        return told == Told.END_OF_INPUT;
    }

    void message(Message message) {
        try {
            handler.onMessage(connection, message);
        } catch (Throwable e) {
            throw failed("onMessage", e);
        }
    }

    /** Returns null, or what the caller should hear if the handler threw. */
    @Nullable
    String call(Message request, Call call) {
        try {
            handler.onCall(connection, request, call);
            return null;
        } catch (Throwable e) {
            LOG.warn("onCall threw, which fails a call of {}", connection.peer(), e);
            return "onCall threw " + e.getClass().getName();
        }
    }

    /** Returns exactly the application's room for the next message, if it gives any. */
    @Nullable
    ByteBuffer bufferFor(int size) {
        ByteBuffer exact;
        try {
            ByteBuffer room = handler.bufferFor(connection, size);
            if (room == null) {
                return null;
            }
            if (room.isReadOnly() || room.remaining() < size) {
                throw new IllegalArgumentException(
                        "a message of " + size + " bytes needs that much writable room, which " + room + " lacks");
            }
            exact = room.slice(room.position(), size);
        } catch (Throwable e) {
            throw failed("bufferFor", e);
        }
        ApplicationBuffers.check(exact);
        return exact;
    }

    void open(Connection opened) {
        connection = opened;
        told = Told.OPEN;
        run("onOpen", MessageHandler::onOpen);
    }

    void writable() {
        run("onWritable", MessageHandler::onWritable);
    }

    /** Only the first call has an effect. */
    void endOfInput() {
        if (told == Told.OPEN) {
            told = Told.END_OF_INPUT;
            run("onEndOfInput", MessageHandler::onEndOfInput);
        }
    }

    /** Has an effect only if the link was up. */
    void linkDown(String cause) {
        if (!isLinkDown && told != Told.NOTHING) {
            isLinkDown = true;
            run("onLinkDown", (target, down) -> target.onLinkDown(down, cause));
        }
    }

    boolean isLinkDown() {
        return isLinkDown;
    }

    void linkUp() {
        isLinkDown = false;
        run("onLinkUp", MessageHandler::onLinkUp);
    }

    /** Only the first call has an effect. */
    void goAway() {
        if (!hasToldGoAway) {
            hasToldGoAway = true;
            run("onGoAway", MessageHandler::onGoAway);
        }
    }

    void pathChanged(ConnectionPath previous) {
        run("onPathChanged", (target, changed) -> target.onPathChanged(changed, previous));
    }

    /** Only the first call has an effect, and only after {@link #open}. It throws nothing of the handler's. */
    void close(@Nullable WeftException failure) {
        if (told == Told.NOTHING || told == Told.CLOSE) {
            return;
        }
        // A handler need not have onClose, nor anyone a future, and a failure must not pass in silence.
        if (failure != null && failure.code() != ErrorCode.ABORTED && failure.code() != ErrorCode.HANDLER_FAILED) {
            LOG.warn("{}", failure.getMessage());
        }
        told = Told.CLOSE;
        try {
            handler.onClose(connection, failure);
        } catch (Throwable e) {
            LOG.warn("onClose threw for the connection to {}", connection.peer(), e);
        }
    }

    private void run(String name, BiConsumer<MessageHandler, Connection> callback) {
        try {
            callback.accept(handler, connection);
        } catch (Throwable e) {
            throw failed(name, e);
        }
    }

    private WeftException failed(String name, Throwable cause) {
        LOG.warn("{} threw, which fails the connection to {}", name, connection.peer(), cause);
        // Only the type goes to the peer: an exception's message may hold what is not the peer's to see.
        return new WeftException(
                ErrorCode.HANDLER_FAILED, name + " threw " + cause.getClass().getName(), cause);
    }
}
