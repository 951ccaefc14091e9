package dev.weft.verbs;

/** Receive buffers that several pairs draw from. */
public final class SharedReceiveQueue extends Resource {
    final ProtectionDomain domain;
    private final ReceiveBatch receives;

    SharedReceiveQueue(ProtectionDomain domain, long pointer, int depth) {
        super(domain.verbs, pointer, domain);
        this.domain = domain;
        this.receives = new ReceiveBatch(this, domain, depth);
    }

    /** Returns the batch through which buffers are posted. */
    public ReceiveBatch receives() {
        return receives;
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(verbs.exports.ibv_destroy_srq(pointer), "ibv_destroy_srq");
    }
}
