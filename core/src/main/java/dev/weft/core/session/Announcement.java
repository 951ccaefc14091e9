package dev.weft.core.session;

import dev.weft.Message;
import dev.weft.core.wire.OperationRecords;

/**
 * What a record says of a payload that travels as a transfer.
 *
 * @param isPrompt whether the record is being handled as it arrives, so that no piece can have come before
 */
record Announcement(long id, int size, int eager, boolean isPrompt) {
    /** Reads the rest of a record. */
    static Announcement read(Message rest, int size, boolean isPrompt) {
        int eager = rest.size() == OperationRecords.ANNOUNCEMENT_SIZE ? rest.getInt(Long.BYTES) : -1;
        if (size <= OperationRecords.MAX_INLINE || eager < 0 || eager > size) {
            throw Faults.protocol("the peer announced a payload of " + size + " bytes in the wrong form");
        }
        return new Announcement(rest.getLong(0), size, eager, isPrompt);
    }
}
