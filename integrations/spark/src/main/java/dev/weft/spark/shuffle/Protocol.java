package dev.weft.spark.shuffle;

import dev.weft.Message;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * What executors say to each other. The blocks of one fetch, end to end, make a <em>stream</em>, which moves in
 * <em>pieces</em>.
 *
 * <pre>
 * call    OPEN    stream, room, token, block names  ->  piece, size of each block, [bytes]
 * call    NEXT    stream, room                      ->  piece, [bytes]
 * message RELEASE slot
 * message CLOSE   stream
 * </pre>
 *
 * <p>The server reads a piece of at most {@code room} bytes from disk into slots of its shared memory. The client gets it from
 * there in <em>parts</em>, and releases the slots. A small piece comes in the reply, and so does any piece while no slot is to be
 * had. A stream ends with its last piece, or with CLOSE. Weft could send the file itself, but a worker would then read the disk.
 */
final class Protocol {
    static final byte OPEN = 1;
    static final byte NEXT = 2;
    static final byte RELEASE = 3;
    static final byte CLOSE = 4;

    /** Where a request's stream or slot is, after its kind. */
    static final int NUMBER = 1;

    static final int ROOM = NUMBER + Long.BYTES;
    static final int TOKEN = ROOM + Integer.BYTES;
    static final int TOKEN_SIZE = 16;
    static final int NAMES = TOKEN + TOKEN_SIZE;

    /** Weft never makes a thread wait to send a reply of this size, so a stopped peer cannot hold up a disk thread. */
    static final int MAX_REPLY_SIZE = 32 << 10;

    /** The blocks of one stream. Their sizes take a small part of a reply. */
    static final int MAX_BLOCKS = 512;

    static final int SLOT_SIZE = 64 << 10;

    /** Larger gets would take turns on the link, and all of a fetch's blocks would end late and together. */
    static final int PART_SIZE = 256 << 10;

    /** From this size on a piece ends with a block, which then does not wait while the next is read. */
    static final int GOOD_PIECE_SIZE = 2 << 20;

    static final int MAX_PIECE_SIZE = 8 << 20;

    private Protocol() {}

    /** A range of a stream, and where the client finds it. */
    record Piece(long offset, int size, long key, int slot) {
        static final int BYTES = 24;
        static final int NO_SLOT = -1;

        static Piece read(Message reply) {
            return new Piece(reply.getLong(0), reply.getInt(8), reply.getLong(12), reply.getInt(20));
        }

        void write(ByteBuffer reply) {
            reply.putLong(offset).putInt(size).putLong(key).putInt(slot);
        }

        boolean isInReply() {
            return slot == NO_SLOT;
        }

        long slotOffset() {
            return (long) slot * SLOT_SIZE;
        }
    }

    static byte[] message(byte kind, long number) {
        return ByteBuffer.allocate(ROOM).put(kind).putLong(number).array();
    }

    static byte[] next(long stream, int room) {
        return ByteBuffer.allocate(TOKEN)
                .put(message(NEXT, stream))
                .putInt(room)
                .array();
    }

    static byte[] open(long stream, int room, byte[] token, List<String> blocks) {
        byte[] names = String.join(",", blocks).getBytes(StandardCharsets.US_ASCII);
        return ByteBuffer.allocate(NAMES + names.length)
                .put(message(OPEN, stream))
                .putInt(room)
                .put(token)
                .put(names)
                .array();
    }

    static List<String> blocksOf(byte[] open) {
        String names = new String(open, NAMES, open.length - NAMES, StandardCharsets.US_ASCII);
        return List.of(names.split(",", MAX_BLOCKS));
    }
}
