package dev.weft.core.session;

import dev.weft.core.memory.Chunk;
import dev.weft.core.wire.OperationRecords;
import org.jspecify.annotations.Nullable;

/** A request, an answer or a note about one, on its way into the stream. Any thread builds it; then it is the worker's. */
class OperationRecord {
    static final long[] NO_FIELDS = {};

    final int kind;
    final long[] fields;
    int slot;
    /** The length of the payload, unless the kind gives it another meaning. */
    int value;

    /** It has the flag {@link OperationRecords#RESUMED}. */
    boolean isResumed;

    // A payload that travels in the record.
    @Nullable
    Object source;

    int from;
    int inlineSize;

    /** A payload that travels as a transfer. */
    @Nullable
    OutboundPayload large;

    OperationRecord(int kind, long... fields) {
        this.kind = kind;
        this.fields = fields;
    }

    OperationRecord(int kind) {
        this(kind, NO_FIELDS);
    }

    /** Returns its length in the stream, without the four bytes that give it. */
    final int length() {
        return OperationRecords.HEAD_SIZE
                + fields.length * Long.BYTES
                + (large == null ? inlineSize : OperationRecords.ANNOUNCEMENT_SIZE);
    }

    final void write(Chunk chunk, int index) {
        OutboundPayload payload = large;
        int flags = (payload == null ? 0 : OperationRecords.LARGE) | (isResumed ? OperationRecords.RESUMED : 0);
        chunk.data.putLong(index, OperationRecords.head(kind, flags, slot, value));
        int at = index + OperationRecords.HEAD_SIZE;
        for (long field : fields) {
            chunk.data.putLong(at, field);
            at += Long.BYTES;
        }
        if (payload != null) {
            chunk.data.putLong(at, payload.transfer.id).putInt(at + Long.BYTES, payload.transfer.eager());
        } else if (source != null) {
            Sources.copy(source, from, chunk, at, inlineSize);
        }
    }

    /** Returns, when its turn has come, whether it should still be sent. */
    boolean isWanted() {
        return true;
    }

    /** Says that it is in the stream, up to {@code end}. No application code may run here. */
    void onEntered(long end) {}
}
