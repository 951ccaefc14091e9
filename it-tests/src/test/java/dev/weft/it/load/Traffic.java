package dev.weft.it.load;

import dev.weft.Message;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Numbered messages, of which every byte can be checked. Each is another slice of one buffer, so that thousands of
 * senders need no memory of their own. Sender {@code s} sends {@code each} numbers, from {@code s * each} on.
 */
record Traffic(int senders, int each, int smallest, int largest) {
    static final int MIB = 1 << 20;

    static Traffic of(int senders, int each, int size) {
        return new Traffic(senders, each, size, size);
    }

    static Traffic parse(String argument) {
        int[] fields =
                Stream.of(argument.split(",")).mapToInt(Integer::parseInt).toArray();
        return new Traffic(fields[0], fields[1], fields[2], fields[3]);
    }

    String argument() {
        return senders + "," + each + "," + smallest + "," + largest;
    }

    int messages() {
        return senders * each;
    }

    /** Returns the buffer that {@link #message} slices. */
    ByteBuffer source() {
        ByteBuffer source = ByteBuffer.allocateDirect(largest + messages() * Long.BYTES);
        for (int index = 0; source.hasRemaining(); index++) {
            source.putLong(word(index));
        }
        return source.clear();
    }

    ByteBuffer message(ByteBuffer source, int number) {
        return source.slice(number * Long.BYTES, size(number));
    }

    /** Returns the number of a message, or throws if it is not as it was sent. */
    int verify(Message message) {
        int number = message.getInt(0);
        if (message.size() != size(number)) {
            throw new IllegalStateException("message " + number + " has " + message.size() + " bytes");
        }
        for (int offset = 0; offset < message.size(); offset += Long.BYTES) {
            if (message.getLong(offset) != word(number + offset / Long.BYTES)) {
                throw new IllegalStateException("message " + number + " is wrong at byte " + offset);
            }
        }
        return number;
    }

    private int size(int number) {
        return smallest == largest ? largest : new SplittableRandom(number).nextInt(smallest, largest) & -Long.BYTES;
    }

    private static long word(int index) {
        return (long) index << 32 | Integer.toUnsignedLong(~index * 0x9E3779B1);
    }
}
