package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Posts sends from numbered slots and collects their completions. Worker's thread only, until its endpoint closes. */
public final class SendQueue {
    /** What became of a send that was offered. */
    public enum Outcome {
        /** The provider owns the slot until its completion. */
        POSTED,
        /** The provider has no room now. */
        BUSY,
        /** The packet was lost on its way out. */
        DROPPED
    }

    /** Takes the end of a posted send. */
    public interface Completions {
        void onSent(int slot, @Nullable IOException failure);
    }

    private final DataCalls calls;
    private final Slots slots;
    private final Fid queue;
    private final long queueAddress;
    private final long endpoint;
    private final long descriptor;

    SendQueue(DataCalls calls, Slots slots, Fid queue, long endpoint, long descriptor) {
        this.calls = calls;
        this.slots = slots;
        this.queue = queue;
        this.queueAddress = queue.address();
        this.endpoint = endpoint;
        this.descriptor = descriptor;
    }

    public int slotCount() {
        return slots.count;
    }

    /** Lends the room for a slot's payload, until the next call. */
    public ByteBuffer lend(int slot) {
        return slots.lend(slot, slots.payloadSize);
    }

    /** Offers the first {@code length} bytes of a slot's payload to the provider. */
    public Outcome post(int slot, int length, long handle) throws IOException {
        Objects.checkIndex(length, slots.payloadSize + 1);
        int size = slots.prefix + length;
        long result = calls.send(endpoint, slots.buffer(slot), size, descriptor, handle, slots.context(slot));
        if (result == 0) {
            return Outcome.POSTED;
        }
        if (result == -FI_EAGAIN) {
            return Outcome.BUSY;
        }
        // A kernel socket reports a full queue or a firewall's drop to the sender.
        if (result == -FI_ENOBUFS || result == -FI_ENOMEM || result == -FI_EPERM) {
            return Outcome.DROPPED;
        }
        throw queue.library().failure("fi_send", result);
    }

    /** Hands over one batch of completions. */
    public void reap(Completions completions) throws IOException {
        long count = calls.readSent(queueAddress, slots.entriesAddress(), Slots.BATCH);
        for (int entry = 0; entry < count; entry++) {
            completions.onSent(slots.slotOfEntry(entry), null);
        }
        if (count < 0 && count != -FI_EAGAIN) {
            FailedOperation failed = FailedOperation.read(queue, count);
            completions.onSent(slots.slotOf(failed.context()), queue.library().failure("a send", failed.error()));
        }
    }
}
