package dev.weft.cli.load;

import dev.weft.Message;
import java.nio.ByteBuffer;

/**
 * The messages and calls that steer a run: a magic number, a kind and four numbers. They are never as long as the run's
 * data, so a receiver tells the two apart by length alone.
 */
final class Control {
    /** Opens a run, as a connection's first message: the size of the data, and 1 to have it verified. */
    static final int START = 1;

    /** Asks for a report: how many data messages came before. */
    static final int MARK = 2;

    /** Answers a mark with the four counts of {@link Faults}. */
    static final int REPORT = 3;

    /** Calls for a region of this many places of this size, each filled as the message of its number. The reply is the key. */
    static final int SHARE = 4;

    /** Calls for a 1 if this place of the region holds the message of this number. */
    static final int INSPECT = 5;

    /** Calls for a reply of this size. */
    static final int FETCH = 6;

    /** Calls for the number of other calls, which are echoed, that have been handled. */
    static final int TALLY = 7;

    /** The kind of any other message. */
    static final int NONE = 0;

    private static final long MAGIC = 0x7765667470657266L; // "weftperf"
    private static final int FIELDS_OFFSET = Long.BYTES + Integer.BYTES;
    private static final int SIZE = FIELDS_OFFSET + 4 * Long.BYTES;

    static final int MAX_SIZE = SIZE + 1;

    private Control() {}

    static ByteBuffer encode(int dataSize, int kind, long... fields) {
        ByteBuffer message = ByteBuffer.allocate(dataSize == SIZE ? MAX_SIZE : SIZE)
                .putLong(MAGIC)
                .putInt(kind);
        for (long field : fields) {
            message.putLong(field);
        }
        return message.clear();
    }

    static int kind(Message message) {
        boolean control = message.size() >= SIZE && message.size() <= MAX_SIZE && message.getLong(0) == MAGIC;
        return control ? message.getInt(Long.BYTES) : NONE;
    }

    static long field(Message message, int index) {
        return message.getLong(FIELDS_OFFSET + index * Long.BYTES);
    }
}
