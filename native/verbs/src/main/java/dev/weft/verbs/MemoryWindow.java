package dev.weft.verbs;

/**
 * A type 2 memory window: a key to part of a region that works only through the queue pair that bound it. Closing it,
 * on any thread, ends that access. Close it before that pair, and not while its bind is under way on a running pair.
 */
public final class MemoryWindow extends Resource {
    /** The bits of a key that a bind chooses. */
    private static final int TAG = 0xff;

    final MemoryRegion region;
    private final Device device;
    private final int remoteKey;

    MemoryWindow(MemoryRegion region, Device device, long pointer) {
        super(device.verbs, pointer, region);
        this.region = region;
        this.device = device;
        int unbound = Struct.intAt(pointer + Abi.MW_RKEY);
        remoteKey = (unbound & ~TAG) | ((unbound + 1) & TAG);
    }

    /** Returns the key that it has once it is bound. */
    public int remoteKey() {
        return remoteKey;
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(device.driver.deallocMw(pointer), "ibv_dealloc_mw");
    }
}
