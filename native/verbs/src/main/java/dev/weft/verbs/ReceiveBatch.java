package dev.weft.verbs;

/** Collects receive buffers, at most the queue's depth, and posts them in one call. */
public final class ReceiveBatch extends RequestChain {
    ReceiveBatch(Resource queue, ProtectionDomain domain, int capacity) {
        super(queue, domain, capacity, Abi.RECV_WR_SIZE);
    }

    /** Adds a buffer, which belongs to the adapter from {@link #post} until the completion with this id. */
    public void add(long id, MemoryRegion region, int offset, int length) {
        append(id, region, offset, length);
    }

    /** Returns how many buffers wait for {@link #post}. */
    public int size() {
        return count();
    }

    /** Posts what was added, if anything, and empties the batch, also on failure. */
    public void post() throws VerbsException {
        postAll();
    }

    @Override
    void submit(long pointer, long first, long refused) throws VerbsException {
        Device device = domain.device;
        device.calls.receivePosts++;
        device.verbs.checkHot(device.driver.postRecv(pointer, first, refused), "ibv_post_recv");
    }
}
