package dev.weft.cli.check;

import dev.weft.Message;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;

/**
 * The bytes that one end of a check sends, which both ends know. An answer is no echo: a fault that flips the same bit
 * in both directions would undo itself. Any thread.
 */
enum Script {
    REQUESTS("weft check 1?", 0),
    ANSWERS("weft check 1!", 30_011);

    /** Just past the default send buffer and receive window. */
    static final int LARGEST = (4 << 20) + 1;

    /** A prime, so that messages start at every alignment, and no two near ones are alike. */
    private static final int STARTS = 65_521;

    private static final int STRIDE = 4_099;

    private final String greeting;
    private final int firstStart;

    Script(String greeting, int firstStart) {
        this.greeting = greeting;
        this.firstStart = firstStart;
    }

    /** Made on first use, since most servers are never checked. */
    private static final class Noise {
        static final byte[] HEAP = new byte[LARGEST + STARTS];
        static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(HEAP.length);

        static {
            // This generator's sequence is the same in every JDK.
            new Random(0).nextBytes(HEAP);
            DIRECT.put(0, HEAP);
        }
    }

    ByteBuffer greeting() {
        return ByteBuffer.wrap(greeting.getBytes(StandardCharsets.US_ASCII));
    }

    boolean isGreeting(Message message) {
        return message.size() == greeting.length()
                && ByteBuffer.wrap(message.toByteArray()).equals(greeting());
    }

    /** Returns a view of message {@code number}, which never changes. One in three is on the heap. */
    ByteBuffer message(long number, int size) {
        return (number % 3 == 0 ? ByteBuffer.wrap(Noise.HEAP) : Noise.DIRECT).slice(start(number), size);
    }

    /** Says how {@code message}, of at most {@link #LARGEST} bytes, differs from message {@code number}, if it does. */
    Optional<String> damage(long number, Message message) {
        int size = message.size();
        int start = start(number);
        int wrong = Arrays.mismatch(message.toByteArray(), 0, size, Noise.HEAP, start, start + size);
        return wrong < 0
                ? Optional.empty()
                : Optional.of("byte %d of %d was 0x%02x instead of 0x%02x"
                        .formatted(wrong, size, message.getByte(wrong), Noise.HEAP[start + wrong]));
    }

    private int start(long number) {
        return (int) ((firstStart + number * STRIDE) % STARTS);
    }
}
