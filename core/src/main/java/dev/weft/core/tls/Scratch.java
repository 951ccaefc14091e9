package dev.weft.core.tls;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * The buffers that one worker's TLS links share. A link holds one of its own only while it has part of a record, or
 * records that the wire has not taken. They are on the heap, where the JDK's ciphers work without copying.
 */
final class Scratch {
    /** Room for any record that the JDK accepts, which is twice what TLS allows. */
    static final int RECORD_SIZE = 34 << 10;

    /** The text in a short record. */
    static final int SHORT_TEXT_SIZE = 4 << 10;

    private static final int LONGEST_TEXT_SIZE = 16 << 10;
    /** The most that TLS 1.3 lets a record add to its text. */
    private static final int RECORD_OVERHEAD = 5 + 256;

    private static final int BATCH_SIZE = 160 << 10;
    private static final int MAX_SPARES = 8;

    /** The engine decrypts in place, and the wire's buffer must not change, so records are copied here first. */
    final ByteBuffer received = ByteBuffer.allocate(BATCH_SIZE);

    final ByteBuffer plain = ByteBuffer.allocate(BATCH_SIZE);

    private final Spares shortRecords = new Spares(SHORT_TEXT_SIZE + RECORD_OVERHEAD);
    private final Spares longRecords = new Spares(LONGEST_TEXT_SIZE + RECORD_OVERHEAD);
    private final Spares batches = new Spares(BATCH_SIZE);

    ByteBuffer takeBatch() {
        return batches.take();
    }

    /** Returns a copy of the remaining bytes, which will grow to {@code wholeSize}, in a buffer to {@link #give} back. */
    ByteBuffer copyOf(ByteBuffer bytes, int wholeSize) {
        int size = Math.max(bytes.remaining(), wholeSize);
        // A few bytes from a stranger must not cost a whole record's room.
        ByteBuffer copy = bytes.remaining() < 512 || size > longRecords.size
                ? ByteBuffer.allocate(bytes.remaining())
                : (size > shortRecords.size ? longRecords : shortRecords).take();
        return copy.put(bytes).flip();
    }

    void give(ByteBuffer buffer) {
        shortRecords.offer(buffer);
        longRecords.offer(buffer);
        batches.offer(buffer);
    }

    private static final class Spares {
        final int size;
        private final ArrayDeque<ByteBuffer> buffers = new ArrayDeque<>();

        Spares(int size) {
            this.size = size;
        }

        ByteBuffer take() {
            return buffers.isEmpty() ? ByteBuffer.allocate(size) : buffers.pop().clear();
        }

        void offer(ByteBuffer buffer) {
            if (buffer.capacity() == size && buffers.size() < MAX_SPARES) {
                buffers.push(buffer);
            }
        }
    }
}
