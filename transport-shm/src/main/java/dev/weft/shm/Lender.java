package dev.weft.shm;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Sends large parts of allocated blocks by reference, so that the peer's copy is the only one. It lends only from a block
 * that the peer has said it has mapped, so a loan never has to be taken back. Worker's thread only.
 */
final class Lender {
    /** A smaller part would be staged at the peer, and so be copied twice anyway. */
    static final int SMALLEST_LOAN = 32 * 1024;

    private final Segment segment;
    private final int side;
    private final RingWriter writer;
    private final ByteBuffer note = ByteBuffer.allocate(Ring.NOTE_SIZE);
    private final @Nullable SharedBlock[] blocks = new SharedBlock[Notes.SLOTS];
    private final long[] serials = new long[Notes.SLOTS];
    private final boolean[] wasUsed = new boolean[Notes.SLOTS];
    private long lastSerial;

    Lender(Segment segment, int side, RingWriter writer) throws IOException {
        this.segment = segment;
        this.side = side;
        this.writer = writer;
        segment.sign(side);
    }

    /** Takes all the remaining bytes of {@code body}, which lie at {@code place}, or none. */
    boolean lend(SharedBlock.Place place, ByteBuffer body) throws IOException {
        int slot = slotOf(place.block());
        if (slot < 0
                || !isAccepted(slot)
                || !writer.writeNote(
                        begin(Notes.LOAN, slot).putLong(place.offset()).putInt(body.remaining()))) {
            return false;
        }
        body.position(body.limit());
        return true;
    }

    /** Withdraws the blocks that were not used since the last call, so that the peer does not keep their memory. */
    void sweep() throws IOException {
        for (int slot = 0; slot < blocks.length; slot++) {
            if (blocks[slot] != null && !wasUsed[slot] && writer.writeNote(begin(Notes.WITHDRAW, slot))) {
                blocks[slot] = null;
            }
        }
        Arrays.fill(wasUsed, false);
    }

    boolean hasBlocks() {
        for (SharedBlock block : blocks) {
            if (block != null) {
                return true;
            }
        }
        return false;
    }

    /** Tells the peer that what it reads from now on may have changed. */
    void close() {
        Ring.LONGS.setVolatile(segment.memory, Segment.loansEndedIndex(side), 1L);
        Arrays.fill(blocks, null);
    }

    /** Returns the slot in which a block has been offered, now or before, or -1. */
    private int slotOf(SharedBlock block) throws IOException {
        int free = -1;
        for (int slot = 0; slot < blocks.length; slot++) {
            if (block.equals(blocks[slot])) {
                wasUsed[slot] = true;
                return slot;
            }
            free = free < 0 && blocks[slot] == null ? slot : free;
        }
        if (free < 0) {
            return -1;
        }
        ByteBuffer offer = begin(Notes.OFFER, free).putLong(++lastSerial).putLong(block.size);
        if (!writer.writeNote(block.file.encode(offer))) {
            return -1;
        }
        blocks[free] = block;
        serials[free] = lastSerial;
        wasUsed[free] = true;
        return free;
    }

    private boolean isAccepted(int slot) {
        return (long) Ring.LONGS.getAcquire(segment.memory, Segment.answerIndex(side, slot)) == serials[slot];
    }

    private ByteBuffer begin(int kind, int slot) {
        return note.clear().putInt(kind).putInt(slot);
    }
}
