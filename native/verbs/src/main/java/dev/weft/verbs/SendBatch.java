package dev.weft.verbs;

/**
 * Collects sends, reads, writes and binds, at most the queue's depth, and posts them in one call. A request's bytes belong to the
 * adapter until it or a later one completes. Most drivers copy an inline send's in {@link #post}, but vmw_pvrdma does
 * not. Only signalled and failed requests give completions, and only a completion frees room in the queue.
 */
public final class SendBatch extends RequestChain {
    private final QueuePair.Type type;
    private final int inlineSize;

    SendBatch(QueuePair pair, ProtectionDomain domain, QueuePair.Type type, int capacity, int inlineSize) {
        super(pair, domain, capacity, Abi.SEND_WR_SIZE);
        this.type = type;
        this.inlineSize = inlineSize;
    }

    /** Adds a message or a raw frame, and returns whether it is small enough to go inline. */
    public boolean send(long id, MemoryRegion region, int offset, int length) {
        require(type != QueuePair.Type.DATAGRAM);
        return addSend(id, region, offset, length, Abi.WR_SEND);
    }

    /** Like {@link #send}, on a reliable pair, with a value for the receiver's completion. */
    public void sendWithImmediate(long id, MemoryRegion region, int offset, int length, int immediate) {
        require(type == QueuePair.Type.RELIABLE);
        addSend(id, region, offset, length, Abi.WR_SEND_WITH_IMM);
        bytes.putInt(last() + Abi.SEND_WR_IMM_DATA, Abi.bigEndian(immediate));
    }

    /** Adds a datagram. */
    public void sendTo(long id, MemoryRegion region, int offset, int length, AddressHandle to, int queuePair, int key) {
        require(type == QueuePair.Type.DATAGRAM);
        domain.requireOwn(to.domain);
        long handle = to.pointer();
        addSend(id, region, offset, length, Abi.WR_SEND);
        use(to);
        int at = last();
        bytes.putLong(at + Abi.SEND_WR_UD_AH, handle)
                .putInt(at + Abi.SEND_WR_UD_QPN, queuePair)
                .putInt(at + Abi.SEND_WR_UD_QKEY, key);
    }

    /** Adds a read of the peer's memory into {@code region}. */
    public void read(long id, MemoryRegion region, int offset, int length, long remoteAddress, int remoteKey) {
        require(type == QueuePair.Type.RELIABLE);
        int at = append(id, region, offset, length);
        bytes.putInt(at + Abi.SEND_WR_OPCODE, Abi.WR_RDMA_READ)
                .putInt(at + Abi.SEND_WR_FLAGS, 0)
                .putLong(at + Abi.SEND_WR_REMOTE_ADDR, remoteAddress)
                .putInt(at + Abi.SEND_WR_RKEY, remoteKey);
    }

    /** Adds a write from {@code region} to the peer's memory. */
    public void write(long id, MemoryRegion region, int offset, int length, long remoteAddress, int remoteKey) {
        require(type == QueuePair.Type.RELIABLE);
        addSend(id, region, offset, length, Abi.WR_RDMA_WRITE);
        int at = last();
        bytes.putLong(at + Abi.SEND_WR_REMOTE_ADDR, remoteAddress).putInt(at + Abi.SEND_WR_RKEY, remoteKey);
    }

    /** Adds a request that opens some bytes of a new window's region to this pair's peer. */
    public void bind(long id, MemoryWindow window, int offset, int length, boolean mayRead, boolean mayWrite) {
        require(type == QueuePair.Type.RELIABLE);
        long pointer = window.pointer();
        int at = append(id, window.region, offset, length);
        use(window);
        bytes.putInt(at + Abi.WR_NUM_SGE, 0)
                // Soft-RoCE refuses a bind that has an earlier message's value here.
                .putInt(at + Abi.SEND_WR_IMM_DATA, 0)
                .putInt(at + Abi.SEND_WR_OPCODE, Abi.WR_BIND_MW)
                .putInt(at + Abi.SEND_WR_FLAGS, 0)
                .putLong(at + Abi.SEND_WR_BIND_MW, pointer)
                .putInt(at + Abi.SEND_WR_BIND_RKEY, window.remoteKey())
                .putLong(at + Abi.SEND_WR_BIND_MR, window.region.pointer())
                .putLong(at + Abi.SEND_WR_BIND_ADDR, window.region.address() + offset)
                .putLong(at + Abi.SEND_WR_BIND_LENGTH, length)
                .putInt(
                        at + Abi.SEND_WR_BIND_ACCESS,
                        (mayRead ? Abi.ACCESS_REMOTE_READ : 0) | (mayWrite ? Abi.ACCESS_REMOTE_WRITE : 0));
    }

    /** Asks for a completion of the request that was added last. */
    public void signalLast() {
        int at = last() + Abi.SEND_WR_FLAGS;
        bytes.putInt(at, bytes.getInt(at) | Abi.SEND_SIGNALED);
    }

    /** Returns how many requests wait for {@link #post}. */
    public int size() {
        return count();
    }

    /** Posts what was added, if anything, and empties the batch. On failure some requests may have been posted. */
    public void post() throws VerbsException {
        postAll();
    }

    private boolean addSend(long id, MemoryRegion region, int offset, int length, int opcode) {
        int at = append(id, region, offset, length);
        boolean inline = length <= inlineSize;
        bytes.putInt(at + Abi.SEND_WR_OPCODE, opcode)
                .putInt(at + Abi.SEND_WR_FLAGS, inline && length > 0 ? Abi.SEND_INLINE : 0);
        return inline;
    }

    private void require(boolean fitsType) {
        if (!fitsType) {
            throw new IllegalStateException("a " + type + " queue pair has no such request");
        }
    }

    @Override
    void submit(long pointer, long first, long refused) throws VerbsException {
        Device device = domain.device;
        device.calls.sendPosts++;
        device.verbs.checkHot(device.driver.postSend(pointer, first, refused), "ibv_post_send");
    }
}
