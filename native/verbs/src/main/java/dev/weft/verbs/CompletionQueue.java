package dev.weft.verbs;

/** A completion queue and its channel. The accessors read the entries that the last {@link #poll} took. */
public final class CompletionQueue extends Resource {
    final Device device;
    private final long channel;
    private final int batch;
    private final Struct entries;
    private final Struct eventResult = new Struct(2 * Long.BYTES);
    private int unacknowledgedEvents;

    private CompletionQueue(Device device, long pointer, long channel, int batch, Struct entries) {
        super(device.verbs, pointer, device);
        this.device = device;
        this.channel = channel;
        this.batch = batch;
        this.entries = entries;
        verbs.makeNonBlocking(descriptor());
    }

    static CompletionQueue create(Device device, int capacity, int batch) throws VerbsException {
        Verbs verbs = device.verbs;
        Struct entries = new Struct(Math.multiplyExact(batch, Abi.WC_SIZE));
        long channel = verbs.made(verbs.exports.ibv_create_comp_channel(device.pointer()), "ibv_create_comp_channel");
        try {
            long queue =
                    verbs.made(verbs.exports.ibv_create_cq(device.pointer(), capacity, 0, channel, 0), "ibv_create_cq");
            return new CompletionQueue(device, queue, channel, batch, entries);
        } catch (VerbsException e) {
            verbs.exports.ibv_destroy_comp_channel(channel);
            throw e;
        }
    }

    /** Takes up to one batch of completions and returns how many. */
    public int poll() throws VerbsException {
        device.calls.polls++;
        int count = device.driver.pollCq(pointer(), batch, entries.address);
        if (count < 0) {
            verbs.checkHot(count, "ibv_poll_cq");
        }
        return count;
    }

    /** Returns the id that the request was posted with. */
    public long id(int entry) {
        return entries.bytes.getLong(entry * Abi.WC_SIZE + Abi.WC_WR_ID);
    }

    /** Returns how it ended. After a failure only the id and the queue pair are valid. */
    public CompletionStatus status(int entry) {
        return CompletionStatus.of(field(entry, Abi.WC_STATUS));
    }

    /** Returns the number of the local queue pair. */
    public int queuePair(int entry) {
        return field(entry, Abi.WC_QP_NUM);
    }

    /** Returns how many bytes were received. A datagram's count includes its leading 40. */
    public int length(int entry) {
        return field(entry, Abi.WC_BYTE_LEN);
    }

    /** Returns the immediate value that came with a message, or 0 if none did. */
    public int immediate(int entry) {
        return (field(entry, Abi.WC_FLAGS) & Abi.WC_WITH_IMM) == 0 ? 0 : Abi.bigEndian(field(entry, Abi.WC_IMM_DATA));
    }

    /** Returns the number of the queue pair that sent a datagram. */
    public int sourceQueuePair(int entry) {
        return field(entry, Abi.WC_SRC_QP);
    }

    private int field(int entry, int offset) {
        return entries.bytes.getInt(entry * Abi.WC_SIZE + offset);
    }

    /** Returns the descriptor that becomes readable at the first completion after {@link #arm}. */
    public int descriptor() {
        pointer();
        return Struct.intAt(channel + Abi.CHANNEL_FD);
    }

    /** Asks for one event. Entries that are already there raise none, so poll once more before sleeping. */
    public void arm() throws VerbsException {
        device.calls.notifications++;
        verbs.checkHot(device.driver.requestNotifyCq(pointer(), 0), "ibv_req_notify_cq");
    }

    /** Takes one event from the descriptor, and returns whether there was one. Never blocks. */
    public boolean takeEvent() {
        pointer();
        device.calls.notifications++;
        if (verbs.exports.ibv_get_cq_event(channel, eventResult.address, eventResult.address + Long.BYTES) != 0) {
            return false;
        }
        unacknowledgedEvents++;
        return true;
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        // Only destruction waits for acknowledgements. The count wraps around as the library's own does.
        verbs.exports.ibv_ack_cq_events(pointer, unacknowledgedEvents);
        unacknowledgedEvents = 0;
        verbs.check(verbs.exports.ibv_destroy_cq(pointer), "ibv_destroy_cq");
        verbs.exports.ibv_destroy_comp_channel(channel);
    }
}
