package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.core.memory.ReceiveBudget;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * Requests that wait for the {@link DeliveryGate} outside the stream. Two ends that call each other would otherwise both wait
 * for memory that is held by answers which lie behind those requests.
 */
final class HeldRequests {
    /** What one costs the heap beside its bytes. */
    private static final int OVERHEAD = 96;

    private final ArrayDeque<Held> line = new ArrayDeque<>();
    private final ReceiveBudget.Account account;
    private final ServedSlots slots;
    private final Outbox outbox;

    HeldRequests(ReceiveBudget.Account account, ServedSlots slots, Outbox outbox) {
        this.account = account;
        this.slots = slots;
        this.outbox = outbox;
    }

    boolean isEmpty() {
        return line.isEmpty();
    }

    /** Keeps a copy of a whole record, or returns false if there is no room. */
    boolean add(int slot, MessageView record) {
        slots.checkFree(slot);
        if (!account.tryPark((long) OVERHEAD + record.size())) {
            return false;
        }
        Held held = new Held(slot, record.toByteArray());
        line.add(held);
        slots.occupy(slot, held::cancel);
        return true;
    }

    /** Returns the oldest record, which can now be treated as one that has just come. */
    ByteBuffer take() {
        Held held = line.remove();
        held.free();
        return ByteBuffer.wrap(held.bytes);
    }

    void discard() {
        line.clear();
        account.close();
    }

    private final class Held {
        final int slot;
        final byte[] bytes;

        Held(int slot, byte[] bytes) {
            this.slot = slot;
            this.bytes = bytes;
        }

        void cancel() {
            line.remove(this);
            free();
            outbox.answer(slots.failure(slot, ErrorCode.CALL_FAILED, CallServer.CANCELLED));
        }

        void free() {
            slots.free(slot);
            account.unpark((long) OVERHEAD + bytes.length);
        }
    }
}
