package dev.weft.verbs;

import java.nio.ByteBuffer;

/** Groups the queues and the memory that may be used together. */
public final class ProtectionDomain extends Resource {
    final Device device;

    ProtectionDomain(Device device, long pointer) {
        super(device.verbs, pointer, device);
        this.device = device;
    }

    /**
     * Pins the remaining bytes of a direct buffer, which count against the memlock limit. The region keeps the buffer
     * reachable; a buffer over memory that is freed by hand must outlive it. Later moves of its position do not matter.
     */
    public MemoryRegion register(ByteBuffer direct, MemoryRegion.Access access) throws VerbsException {
        if (!direct.isDirect()) {
            throw new IllegalArgumentException("only direct buffers can be registered");
        }
        long address = Struct.addressOf(direct) + direct.position();
        int flags = (direct.isReadOnly() ? 0 : Abi.ACCESS_LOCAL_WRITE)
                | (access == MemoryRegion.Access.WINDOWS ? Abi.ACCESS_MW_BIND : 0);
        return make(
                parents -> new MemoryRegion(
                        this,
                        verbs.made(
                                verbs.exports.ibv_reg_mr(pointer(), address, direct.remaining(), flags), "ibv_reg_mr"),
                        direct,
                        address),
                this);
    }

    /** Makes a destination for datagrams. On RoCE this can block for a second, while the kernel looks for the peer. */
    public AddressHandle createAddressHandle(AddressVector vector) throws VerbsException {
        Struct attributes = Struct.scratch();
        vector.writeTo(attributes.bytes, 0);
        return make(
                parents -> new AddressHandle(
                        this, verbs.made(verbs.exports.ibv_create_ah(pointer(), attributes.address), "ibv_create_ah")),
                this);
    }

    /** Makes a pair, which sends up to {@code inlineSize} bytes inline if it can. */
    public QueuePair createQueuePair(
            QueuePair.Type type,
            CompletionQueue sendCompletions,
            CompletionQueue receiveCompletions,
            int sendDepth,
            int receiveDepth,
            int inlineSize)
            throws VerbsException {
        if (sendCompletions.device != device || receiveCompletions.device != device) {
            throw new IllegalArgumentException("the completion queue belongs to another device");
        }
        Struct attributes = Struct.scratch();
        attributes
                .bytes
                .putLong(Abi.QP_INIT_SEND_CQ, sendCompletions.pointer())
                .putLong(Abi.QP_INIT_RECV_CQ, receiveCompletions.pointer())
                .putInt(Abi.QP_INIT_MAX_SEND_WR, sendDepth)
                .putInt(Abi.QP_INIT_MAX_SEND_SGE, 1)
                .putInt(Abi.QP_INIT_MAX_RECV_WR, receiveDepth)
                .putInt(Abi.QP_INIT_MAX_RECV_SGE, 1)
                .putInt(Abi.QP_INIT_MAX_INLINE, inlineSize)
                .putInt(Abi.QP_INIT_TYPE, type.code);
        return make(
                parents -> {
                    long pair = verbs.made(verbs.exports.ibv_create_qp(pointer(), attributes.address), "ibv_create_qp");
                    // Some drivers accept any size, grant less, and then ignore the inline flag without an error.
                    long granted = Integer.toUnsignedLong(attributes.bytes.getInt(Abi.QP_INIT_MAX_INLINE));
                    int usable = (int) Math.min(inlineSize, granted);
                    return new QueuePair(this, pair, type, sendDepth, receiveDepth, usable, parents);
                },
                this,
                sendCompletions,
                receiveCompletions);
    }

    void requireOwn(ProtectionDomain owner) {
        if (owner != this) {
            throw new IllegalArgumentException("the resource belongs to another protection domain");
        }
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(verbs.exports.ibv_dealloc_pd(pointer), "ibv_dealloc_pd");
    }
}
