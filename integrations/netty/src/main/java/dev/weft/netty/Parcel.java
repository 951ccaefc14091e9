package dev.weft.netty;

import dev.weft.Connection;
import dev.weft.SendResult;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/**
 * Collects a channel's writes into one message. A write completes once it is in here, so that a producer which waits for
 * room can add to the same message. Its loop only.
 */
final class Parcel {
    /** The connection would copy a message of this size even if it were lent. */
    private static final int LARGEST_COPIED_BYTES = 32 * 1024;

    private final Connection connection;
    private final Loans loans;
    private final int limit;
    private @Nullable ByteBuf bytes;

    Parcel(Connection connection, Loans loans, int limit) {
        this.connection = connection;
        this.loans = loans;
        this.limit = limit;
    }

    boolean isOpen() {
        return bytes != null;
    }

    /** Copies what fits, and returns how much. To be opened it needs a writable connection, which must then send nothing else. */
    int add(ByteBuf write, int index, int length, ByteBufAllocator allocator) {
        if (bytes == null) {
            bytes = loans.spares.take(allocator);
        }
        int count = Math.min(length, limit - bytes.writerIndex());
        bytes.writeBytes(write, index, count);
        if (bytes.writerIndex() == limit) {
            send();
        }
        return count;
    }

    /** Sends what it holds, if anything. */
    void send() {
        ByteBuf whole = bytes;
        if (whole == null) {
            return;
        }
        bytes = null;
        int size = whole.writerIndex();
        boolean isLent = false;
        try {
            if (size > LARGEST_COPIED_BYTES) {
                loans.sendSpare(connection, whole);
                isLent = true;
            } else if (connection.trySend(whole.internalNioBuffer(0, size)) == SendResult.BACK_PRESSURED) {
                // The room that opened the parcel has gone, but its writes have completed.
                connection.send(whole.internalNioBuffer(0, size));
            }
        } finally {
            if (!isLent) {
                loans.spares.giveBack(whole);
            }
        }
    }
}
