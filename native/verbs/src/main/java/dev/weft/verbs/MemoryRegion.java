package dev.weft.verbs;

import java.nio.ByteBuffer;
import java.util.Objects;

/** Memory that the adapter may use. Requests name its bytes by offsets from its start. */
public final class MemoryRegion extends Resource {
    /** Who may do what. This end can always send from a region. */
    public enum Access {
        /** This end may also receive into it. Peers have no access. */
        LOCAL,
        /** Peers that know its key may read it. Nobody may write to it. */
        REMOTE_READ
    }

    private final ProtectionDomain domain;
    private final long address;
    private final int length;
    private final int localKey;

    @SuppressWarnings("unused") // Keeps the memory from being freed.
    private final ByteBuffer buffer;

    MemoryRegion(ProtectionDomain domain, long pointer, ByteBuffer buffer, long address) {
        super(domain.verbs, pointer, domain);
        this.domain = domain;
        this.buffer = buffer;
        this.address = address;
        this.length = buffer.remaining();
        this.localKey = Struct.intAt(pointer + Abi.MR_LKEY);
    }

    /** Returns the address by which a peer reads its first byte. */
    public long address() {
        return address;
    }

    /** Returns the key with which a peer reads it. */
    public int remoteKey() {
        return Struct.intAt(pointer() + Abi.MR_RKEY);
    }

    /** Writes the {@code ibv_sge} for some of its bytes. */
    void describe(ProtectionDomain user, int offset, int count, ByteBuffer target, int at) {
        pointer();
        user.requireOwn(domain);
        Objects.checkFromIndexSize(offset, count, length);
        target.putLong(at + Abi.SGE_ADDR, address + offset)
                .putInt(at + Abi.SGE_LENGTH, count)
                .putInt(at + Abi.SGE_LKEY, localKey);
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(verbs.exports.ibv_dereg_mr(pointer), "ibv_dereg_mr");
    }
}
