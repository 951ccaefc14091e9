package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps receive buffers posted and reads what arrives. Worker's thread only, until its endpoint closes. */
public final class ReceiveQueue {
    private final DataCalls calls;
    private final Slots slots;
    private final Fid queue;
    private final long queueAddress;
    private final long endpoint;
    private final long descriptor;
    private final int[] spent;
    private int spentCount;

    ReceiveQueue(DataCalls calls, Slots slots, Fid queue, long endpoint, long descriptor) {
        this.calls = calls;
        this.slots = slots;
        this.queue = queue;
        this.queueAddress = queue.address();
        this.endpoint = endpoint;
        this.descriptor = descriptor;
        spent = IntStream.range(0, slots.count).toArray();
        spentCount = slots.count;
    }

    /**
     * Posts the buffers that have been read, and returns whether the provider took them all. That is left until the next
     * read, so that it does not delay an answer.
     */
    public boolean replenish() throws IOException {
        while (spentCount > 0) {
            int slot = spent[spentCount - 1];
            int size = slots.prefix + slots.payloadSize;
            long result = calls.receive(endpoint, slots.buffer(slot), size, descriptor, slots.context(slot));
            if (result == -FI_EAGAIN) {
                return false;
            }
            queue.library().check(result, "fi_recv");
            spentCount--;
        }
        return true;
    }

    /** Reads a batch of completions and returns their number. {@link #take} must follow for each. */
    public int read() throws IOException {
        replenish();
        long count = calls.readReceived(queueAddress, slots.entriesAddress(), Slots.BATCH);
        if (count >= 0) {
            return (int) count;
        }
        if (count != -FI_EAGAIN) {
            discardDamaged(count);
        }
        return 0;
    }

    /** Lends the packet of one entry of the batch, until the next call; null if it has an impossible length. */
    public @Nullable ByteBuffer take(int entry) throws IOException {
        int slot = slots.slotOfEntry(entry);
        spent[spentCount++] = slot;
        long length = slots.lengthOfEntry(entry);
        return length < 0 || length > slots.payloadSize ? null : slots.lend(slot, (int) length);
    }

    private void discardDamaged(long result) throws IOException {
        FailedOperation failed = FailedOperation.read(queue, result);
        if (failed.error() != FI_ECRC && failed.error() != FI_ETRUNC && failed.error() != FI_EMSGSIZE) {
            throw queue.library().failure("a receive", failed.error());
        }
        int slot = slots.slotOf(failed.context());
        spent[spentCount++] = slot;
    }
}
