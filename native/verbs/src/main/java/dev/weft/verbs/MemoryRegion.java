package dev.weft.verbs;

import java.nio.ByteBuffer;
import java.util.Objects;

/** Memory that the adapter may use. Requests name its bytes by offsets from its start. */
public final class MemoryRegion extends Resource {
    /** What it is for. This end can send from any region, and receive into one whose buffer is writable. */
    public enum Access {
        /** Peers have no access. */
        LOCAL,
        /** Peers have no access, except through a {@link MemoryWindow}. */
        WINDOWS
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

    /** Returns the address of its first byte. */
    public long address() {
        return address;
    }

    /** Makes a window on it, which opens nothing until it is {@linkplain SendBatch#bind bound}. */
    public MemoryWindow createWindow() throws VerbsException {
        Device device = domain.device;
        device.requireWindowCalls();
        return make(
                parents -> new MemoryWindow(
                        this,
                        device,
                        verbs.made(device.driver.allocMw(domain.pointer(), Abi.MW_TYPE_2), "ibv_alloc_mw")),
                this);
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
