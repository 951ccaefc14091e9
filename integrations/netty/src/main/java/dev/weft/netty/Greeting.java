package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.util.OptionalInt;

/**
 * A server's first message. It says that the rest is a channel's bytes, and names the client's port, which a path
 * without IP addresses does not have.
 */
final class Greeting {
    private static final int MAGIC = 0x574e_5402; // "WNT", version 2
    private static final int SIZE = Integer.BYTES + Character.BYTES;

    private Greeting() {}

    /** If it cannot be sent, the connection fails. */
    static void send(Connection connection, int clientsPort) {
        ByteBuffer bytes = ByteBuffer.allocate(SIZE).putInt(MAGIC).putChar((char) clientsPort);
        try {
            connection.send(bytes.array());
        } catch (WeftException tooLarge) {
            connection.abort("cannot open a Netty channel: " + tooLarge.getMessage());
        }
        connection.flush();
    }

    /** Returns the client's port, or nothing if {@code message} is no greeting. */
    static OptionalInt read(Message message) {
        return message.size() == SIZE && message.getInt(0) == MAGIC
                ? OptionalInt.of(ByteBuffer.wrap(message.toByteArray()).getChar(Integer.BYTES))
                : OptionalInt.empty();
    }
}
