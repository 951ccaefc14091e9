package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The packet buffers of one direction, in a part of the endpoint's memory: first room for a batch of completions, then
 * each slot's operation context, then each slot's prefix and payload.
 */
final class Slots {
    static final int BATCH = 32;
    private static final int CACHE_LINE = 64;
    private static final int ENTRIES_SIZE = BATCH * SIZEOF_FI_CQ_MSG_ENTRY;

    final int count;
    final int prefix;
    final int payloadSize;
    private final long address;
    private final int stride;
    private final int buffersStart;
    private final ByteBuffer entries;
    private final ByteBuffer lent;

    /** Takes the {@link #size} bytes of {@code memory}, which start at {@code address}. */
    Slots(ByteBuffer memory, long address, int count, int prefix, int payloadSize) {
        this.count = count;
        this.prefix = prefix;
        this.payloadSize = payloadSize;
        this.address = address;
        stride = stride(prefix, payloadSize);
        buffersStart = ENTRIES_SIZE + count * SIZEOF_FI_CONTEXT2;
        entries = memory.slice(0, ENTRIES_SIZE).order(ByteOrder.nativeOrder());
        lent = memory.slice(buffersStart, count * stride);
    }

    static int size(int count, int prefix, int payloadSize) {
        return ENTRIES_SIZE + count * (SIZEOF_FI_CONTEXT2 + stride(prefix, payloadSize));
    }

    private static int stride(int prefix, int payloadSize) {
        return (prefix + payloadSize + CACHE_LINE - 1) & -CACHE_LINE;
    }

    long entriesAddress() {
        return address;
    }

    long context(int slot) {
        return address + ENTRIES_SIZE + (long) slot * SIZEOF_FI_CONTEXT2;
    }

    /** Returns the address of the slot's prefix. */
    long buffer(int slot) {
        return address + buffersStart + (long) slot * stride;
    }

    /** Returns the one shared view, set to the first {@code length} bytes of the slot's payload. */
    ByteBuffer lend(int slot, int length) {
        int start = slot * stride + prefix;
        return lent.limit(start + length).position(start);
    }

    int slotOfEntry(int entry) throws IOException {
        return slotOf(entries.getLong(entry * SIZEOF_FI_CQ_MSG_ENTRY + FI_CQ_MSG_ENTRY__OP_CONTEXT));
    }

    /** Returns the payload's length, which is not positive for a runt. */
    long lengthOfEntry(int entry) {
        return entries.getLong(entry * SIZEOF_FI_CQ_MSG_ENTRY + FI_CQ_MSG_ENTRY__LEN) - prefix;
    }

    int slotOf(long context) throws IOException {
        long slot = (context - context(0)) / SIZEOF_FI_CONTEXT2;
        if (slot < 0 || slot >= count) {
            throw new IOException("the provider completed an operation that was never posted");
        }
        return (int) slot;
    }
}
