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

    private static final int BATCH_SIZE = 160 << 10;
    private static final int MAX_SPARES = 8;

    /** The engine decrypts in place, and the wire's buffer must not change, so records are copied here first. */
    final ByteBuffer received = ByteBuffer.allocate(BATCH_SIZE);

    final ByteBuffer plain = ByteBuffer.allocate(BATCH_SIZE);

    private final ArrayDeque<ByteBuffer> spareBatches = new ArrayDeque<>();
    private final ArrayDeque<ByteBuffer> spareRecords = new ArrayDeque<>();

    ByteBuffer takeBatch() {
        return spareBatches.isEmpty()
                ? ByteBuffer.allocate(BATCH_SIZE)
                : spareBatches.pop().clear();
    }

    /** Returns a copy of the remaining bytes, in a buffer to {@link #give} back. */
    ByteBuffer copyOf(ByteBuffer bytes) {
        // A few bytes from a stranger must not cost a whole record's room.
        ByteBuffer copy = bytes.remaining() > RECORD_SIZE || bytes.remaining() < 512
                ? ByteBuffer.allocate(bytes.remaining())
                : spareRecords.isEmpty()
                        ? ByteBuffer.allocate(RECORD_SIZE)
                        : spareRecords.pop().clear();
        return copy.put(bytes).flip();
    }

    void give(ByteBuffer buffer) {
        if (buffer.capacity() == BATCH_SIZE && spareBatches.size() < MAX_SPARES) {
            spareBatches.push(buffer);
        } else if (buffer.capacity() == RECORD_SIZE && spareRecords.size() < MAX_SPARES) {
            spareRecords.push(buffer);
        }
    }
}
