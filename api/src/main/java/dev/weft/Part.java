package dev.weft;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A piece of a message that is gathered from several places. It is read when the message is sent, and never changed. */
public sealed interface Part {
    /** Returns the part that holds the remaining bytes of {@code bytes}. */
    static Part of(ByteBuffer bytes) {
        return new Bytes(bytes.slice());
    }

    /** Returns the part that holds a whole array. */
    static Part of(byte[] bytes) {
        return new Bytes(ByteBuffer.wrap(bytes));
    }

    /**
     * Returns the part that holds a range of a file. The sending thread reads it straight into Weft's memory, so keep slow
     * disks away from workers. The channel's position does not move.
     */
    static Part of(FileChannel file, long position, int size) {
        return new FileRange(file, position, size);
    }

    /** Returns the length in bytes. */
    int size();

    /** The remaining bytes of a buffer. */
    record Bytes(ByteBuffer bytes) implements Part {
        @Override
        public int size() {
            return bytes.remaining();
        }
    }

    /** A range of a file. */
    record FileRange(FileChannel file, long position, int size) implements Part {
        /** Checks that no number is negative. */
        public FileRange {
            if (position < 0 || size < 0) {
                throw new IllegalArgumentException("a file has no range of " + size + " bytes at " + position);
            }
        }
    }
}
