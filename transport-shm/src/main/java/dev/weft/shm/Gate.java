package dev.weft.shm;

import java.nio.ByteBuffer;

/**
 * The memory in which the owner of regions and one peer agree whether a copy may run. Each exposed region has a slot
 * that holds its serial number. The peer says which slot it is copying under and then reads that slot; the owner clears
 * the slot and then reads what the peer has said. With a full fence on each side, one sees the other.
 *
 * <p>The peer holds a {@linkplain Locks#take lock} on the file, by which the owner knows one that died while it copied.
 */
final class Gate {
    static final int SLOTS = 1024;

    private static final int BUSY_INDEX = 0;
    private static final int SLOTS_INDEX = 128;

    static final int SIZE = SLOTS_INDEX + SLOTS * Long.BYTES;

    private final ByteBuffer memory;

    Gate(ByteBuffer memory) {
        this.memory = memory;
    }

    /** For the owner. {@code serial} is not zero, and is never used again. */
    void open(int slot, long serial) {
        Ring.LONGS.setVolatile(memory, indexOf(slot), serial);
    }

    /** For the owner. No copy starts after this, but one may be {@linkplain #isInside under way}. */
    void shut(int slot) {
        Ring.LONGS.setVolatile(memory, indexOf(slot), 0L);
    }

    boolean isInside(int slot) {
        return (long) Ring.LONGS.getVolatile(memory, BUSY_INDEX) == slot + 1;
    }

    /** For the peer. Returns whether it may copy, until it enters another slot or {@link #leave}s, as it must either way. */
    boolean enter(int slot, long serial) {
        Ring.LONGS.setVolatile(memory, BUSY_INDEX, slot + 1L);
        return (long) Ring.LONGS.getVolatile(memory, indexOf(slot)) == serial;
    }

    void leave() {
        Ring.LONGS.setRelease(memory, BUSY_INDEX, 0L);
    }

    private static int indexOf(int slot) {
        return SLOTS_INDEX + slot * Long.BYTES;
    }
}
