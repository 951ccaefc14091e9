package dev.weft.core.session;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.core.wire.OperationRecords;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The peer's requests that have no answer in the stream yet, each with the action that cancels it. */
final class ServedSlots {
    private static final int LONGEST_REASON = 1000;

    private final Outbox outbox;
    private @Nullable Runnable[] table = new Runnable[4];
    /** For each slot, the place in the stream after its last answer. */
    private long[] answerEnds = new long[table.length];

    private int count;

    ServedSlots(Outbox outbox) {
        this.outbox = outbox;
    }

    int count() {
        return count;
    }

    /**
     * Throws unless the peer may use {@code slot} for a new request. A peer that has read the slot's last answer has also
     * acknowledged it, so none can make answers pile up here.
     */
    void checkFree(int slot) {
        if (slot >= table.length && slot < Connection.MAX_OPERATIONS) {
            answerEnds = Arrays.copyOf(answerEnds, 2 * Integer.highestOneBit(slot));
            table = Arrays.copyOf(table, answerEnds.length);
        }
        if (slot >= table.length || table[slot] != null || !outbox.isAcknowledged(answerEnds[slot])) {
            throw Faults.protocol("the peer sent a request in a slot that is not free");
        }
    }

    void occupy(int slot, Runnable cancel) {
        table[slot] = cancel;
        count++;
    }

    void cancel(int slot) {
        Runnable cancel = slot < table.length ? table[slot] : null;
        if (cancel != null) {
            cancel.run();
        }
    }

    void cancelAll() {
        for (int slot = 0; slot < table.length; slot++) {
            cancel(slot);
            free(slot);
        }
    }

    /** Returns an empty reply, which frees the slot as it enters the stream. Any thread. */
    OperationRecord reply(int slot) {
        return new Answer(OperationRecords.REPLY, slot);
    }

    /** Returns an answer that fails the request. Any thread. */
    OperationRecord failure(int slot, ErrorCode code, String reason) {
        byte[] text =
                reason.substring(0, Math.min(reason.length(), LONGEST_REASON)).getBytes(StandardCharsets.UTF_8);
        OperationRecord answer = new Answer(OperationRecords.FAILURE, slot);
        outbox.inline(answer, text, 0, text.length);
        answer.value = OperationRecords.valueOf(code);
        return answer;
    }

    void free(int slot) {
        if (table[slot] != null) {
            table[slot] = null;
            count--;
        }
    }

    private final class Answer extends OperationRecord {
        Answer(int kind, int slot) {
            super(kind);
            this.slot = slot;
        }

        @Override
        void onEntered(long end) {
            answerEnds[slot] = end;
            free(slot);
        }
    }
}
