package dev.weft.shm;

import dev.weft.spi.LinkHandler;
import java.io.EOFException;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches what the peer's {@link Lender} has left in its own memory. The peer may change those bytes once it has closed the
 * link, so they are first copied, and delivered only if the link was still open after that. Worker's thread only.
 */
final class Borrower {
    private static final Logger LOG = LoggerFactory.getLogger(Borrower.class);
    private static final int MAX_BYTES_PER_STEP = 256 * 1024;

    private final ShmPort port;
    private final Segment segment;
    private final int lender;
    private final @Nullable PeerMapping[] blocks = new PeerMapping[Notes.SLOTS];

    // The loan that is being fetched.
    private @Nullable PeerMapping block;
    private long next;
    private int left;

    Borrower(ShmPort port, Segment segment, int lender) {
        this.port = port;
        this.segment = segment;
        this.lender = lender;
    }

    /** Returns whether {@link #step} is due before the ring's next record. */
    boolean hasLoan() {
        return left > 0;
    }

    void onNote(ByteBuffer note) throws IOException {
        int kind = note.getInt();
        int slot = note.getInt();
        if (slot < 0 || slot >= Notes.SLOTS) {
            throw Ring.corrupt("a note names slot " + slot);
        }
        switch (kind) {
            case Notes.OFFER -> onOffer(slot, note.getLong(), note.getLong(), MemoryFile.decode(note));
            case Notes.WITHDRAW -> empty(slot);
            case Notes.LOAN -> onLoan(slot, note.getLong(), note.getInt());
            default -> throw Ring.corrupt("a note is of kind " + kind);
        }
    }

    /** Delivers the next part of the loan. The handler may close the link. */
    void step(LinkHandler handler) throws IOException {
        ByteBuffer target = handler.receiveTarget();
        if (!hasLoan()) {
            return; // The handler has closed the link, and the block is unmapped.
        }
        int count = target == null ? 0 : tryFetch(target);
        if (target != null && count > 0) {
            advance(count);
            target.position(target.position() + count);
            handler.onTargetFilled(count);
        } else {
            // This also leaves it to Weft to say what is wrong with a target that could not be filled.
            ByteBuffer staging = port.staging().clear();
            count = fetch(staging);
            advance(count);
            handler.onBytes(staging.limit(count));
        }
    }

    void close() {
        left = 0;
        for (int slot = 0; slot < blocks.length; slot++) {
            empty(slot);
        }
    }

    private void onOffer(int slot, long serial, long size, MemoryFile file) {
        empty(slot);
        try {
            blocks[slot] = PeerMapping.of(file, segment.processOf(lender), 0, size, false);
            Ring.LONGS.setRelease(segment.memory, Segment.answerIndex(lender, slot), serial);
        } catch (IOException e) {
            LOG.debug("Messages from a block of the peer's take the ring: {}", e.getMessage());
        }
    }

    private void empty(int slot) {
        PeerMapping mapped = blocks[slot];
        if (mapped != null) {
            blocks[slot] = null;
            mapped.close();
        }
    }

    private void onLoan(int slot, long offset, int length) throws IOException {
        block = blocks[slot];
        if (block == null || length <= 0 || offset < 0 || offset > block.size() - length) {
            throw Ring.corrupt("a loan lies outside what was offered");
        }
        next = offset;
        left = length;
    }

    private int tryFetch(ByteBuffer target) {
        try {
            int count = fetch(target);
            Faults.raisePending();
            return count;
        } catch (RuntimeException | InternalError e) {
            return 0;
        }
    }

    /** Copies to the position of {@code target}, which does not move, and returns how much. */
    private int fetch(ByteBuffer target) {
        ByteBuffer view = Objects.requireNonNull(block).viewAt(next);
        int index = PeerMapping.indexOf(next);
        int count = Math.min(Math.min(left, target.remaining()), Math.min(view.capacity() - index, MAX_BYTES_PER_STEP));
        target.put(target.position(), view, index, count);
        return count;
    }

    private void advance(int count) throws EOFException {
        VarHandle.acquireFence();
        if ((long) Ring.LONGS.getVolatile(segment.memory, Segment.loansEndedIndex(lender)) != 0) {
            throw new EOFException(ShmLink.PEER_GONE);
        }
        next += count;
        left -= count;
    }
}
