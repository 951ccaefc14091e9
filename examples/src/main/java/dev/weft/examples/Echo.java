package dev.weft.examples;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;

/** Sends every message back, and reads no more while the peer is slow to take the replies. */
public final class Echo implements MessageHandler {
    @Override
    public void onMessage(Connection from, Message message) {
        from.send(message);
        if (!from.isWritable()) {
            from.pause();
        }
    }

    @Override
    public void onWritable(Connection connection) {
        connection.resume();
    }
}
