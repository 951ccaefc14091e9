package dev.weft.core.wire;

/** What a session's ordered stream is made of: small messages and {@link OperationRecords} behind their length, and descriptors of large ones. */
public final class Records {
    /** The largest message that travels in the stream itself. */
    public static final int MAX_INLINE = 32 << 10;

    public static final int LENGTH_SIZE = Integer.BYTES;
    public static final int DESCRIPTOR_SIZE = Long.BYTES;

    private Records() {}

    /** Returns a descriptor, whose first bit tells it from a length. The first {@code eager} bytes follow unasked. */
    public static long descriptor(int size, int eager) {
        return Long.MIN_VALUE | (long) size << 32 | eager;
    }

    public static int sizeOf(long descriptor) {
        return (int) (descriptor >>> 32) & Integer.MAX_VALUE;
    }

    public static int eagerOf(long descriptor) {
        return (int) descriptor;
    }

    /** Returns whether the four bytes before a record, which is no descriptor, make it an operation's. */
    public static boolean isOperation(int word) {
        return (word & OperationRecords.MARK) != 0;
    }

    public static int lengthOf(int word) {
        return word & ~OperationRecords.MARK;
    }
}
