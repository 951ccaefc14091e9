package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.NodeAddress;
import dev.weft.WeftException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * One of the messages that come before a channel's bytes. A connection cannot leave its worker, while a server's
 * bootstrap picks each child's loop, so the server asks the client to connect to that loop.
 *
 * @param kind what it says
 * @param ticket names the waiting child; zero where there is none
 * @param port the number that stands for the client's port on a path that has none
 * @param address the node address of the child's loop, or empty
 */
record Opening(Kind kind, UUID ticket, int port, String address) {
    private static final int MAGIC = 0x574e_5401; // "WNT", version 1
    private static final int FIXED_BYTES = 23;
    private static final UUID NO_TICKET = new UUID(0, 0);

    /** What an opening says. */
    enum Kind {
        /** From the server: all that follows on this connection is the channel's bytes. */
        READY('R'),
        /** From the server: connect to the address and show the ticket. */
        MOVE('M'),
        /** From the client, on the new connection. */
        ARRIVED('A'),
        /** From the client, on the first connection: the address does not answer. */
        STAY('S');

        private final char code;

        Kind(char code) {
            this.code = code;
        }
    }

    static Opening ready(int port) {
        return new Opening(Kind.READY, NO_TICKET, port, "");
    }

    static Opening move(UUID ticket, String address) {
        return new Opening(Kind.MOVE, ticket, 0, address);
    }

    static Opening arrived(UUID ticket) {
        return new Opening(Kind.ARRIVED, ticket, 0, "");
    }

    static Opening stay() {
        return new Opening(Kind.STAY, NO_TICKET, 0, "");
    }

    /** Returns the opening in {@code message}, or nothing if it is none. */
    static Optional<Opening> read(Message message) {
        int size = message.size();
        if (size < FIXED_BYTES || size > FIXED_BYTES + 2 * NodeAddress.MAX_SIZE || message.getInt(0) != MAGIC) {
            return Optional.empty();
        }
        ByteBuffer bytes = ByteBuffer.wrap(message.toByteArray()).position(Integer.BYTES);
        byte code = bytes.get();
        UUID ticket = new UUID(bytes.getLong(), bytes.getLong());
        int port = bytes.getChar();
        String address = StandardCharsets.US_ASCII.decode(bytes).toString();
        return Stream.of(Kind.values())
                .filter(kind -> kind.code == code)
                .findFirst()
                .map(kind -> new Opening(kind, ticket, port, address));
    }

    /** Any thread. If it cannot be sent, the connection fails. */
    void sendOn(Connection connection) {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + address.length())
                .putInt(MAGIC)
                .put((byte) kind.code)
                .putLong(ticket.getMostSignificantBits())
                .putLong(ticket.getLeastSignificantBits())
                .putChar((char) port)
                .put(address.getBytes(StandardCharsets.US_ASCII));
        try {
            connection.send(bytes.array());
        } catch (WeftException tooLarge) {
            connection.abort("cannot open a Netty channel: " + tooLarge.getMessage());
        }
        connection.flush();
    }
}
