package dev.weft.verbs;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Work requests with one buffer each, linked so that one native call posts them all. */
abstract class RequestChain {
    final Resource queue;
    final ProtectionDomain domain;
    final ByteBuffer bytes;
    private final long address;
    private final int requestSize;
    private final int stride;
    private final int capacity;
    // What the requests point to, so that nothing is posted after it was closed.
    private final @Nullable Resource[] used;
    private int usedCount;
    private int size;

    RequestChain(Resource queue, ProtectionDomain domain, int capacity, int requestSize) {
        this.queue = queue;
        this.domain = domain;
        this.capacity = capacity;
        this.requestSize = requestSize;
        this.stride = requestSize + Abi.SGE_SIZE;
        this.used = new Resource[2 * capacity];
        // The last word takes the pointer to a refused request.
        Struct memory = new Struct(capacity * stride + Long.BYTES);
        this.bytes = memory.bytes;
        this.address = memory.address;
        for (int at = 0; at < capacity * stride; at += stride) {
            bytes.putLong(at + Abi.WR_SG_LIST, address + at + requestSize);
        }
    }

    final int count() {
        return size;
    }

    /** Appends a request and returns its offset in {@link #bytes}. */
    final int append(long id, MemoryRegion region, int offset, int length) {
        if (size == capacity) {
            throw new IllegalStateException("the batch already holds " + capacity + " requests");
        }
        int at = size * stride;
        region.describe(domain, offset, length, bytes, at + requestSize);
        bytes.putLong(at + Abi.WR_ID, id)
                .putLong(at + Abi.WR_NEXT, address + at + stride)
                // To some adapters an entry of length 0 means 2 GiB.
                .putInt(at + Abi.WR_NUM_SGE, length == 0 ? 0 : 1);
        use(region);
        size++;
        return at;
    }

    final void use(Resource resource) {
        if (usedCount == 0 || used[usedCount - 1] != resource) {
            used[usedCount++] = resource;
        }
    }

    final int last() {
        if (size == 0) {
            throw new IllegalStateException("the batch is empty");
        }
        return (size - 1) * stride;
    }

    final void postAll() throws VerbsException {
        if (size == 0) {
            return;
        }
        bytes.putLong(last() + Abi.WR_NEXT, 0);
        int checked = usedCount;
        size = 0;
        usedCount = 0;
        for (int i = 0; i < checked; i++) {
            Objects.requireNonNull(used[i]).pointer();
            // A region would keep its buffer from being collected.
            used[i] = null;
        }
        submit(queue.pointer(), address, address + (long) capacity * stride);
    }

    abstract void submit(long queue, long first, long refused) throws VerbsException;
}
