package dev.weft.core.session;

import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Resume;
import java.net.ProtocolException;

/**
 * How far the peer may send its stream. Credit is no promise of memory: what cannot be held is dropped before it is
 * acknowledged, and the peer is told to rewind. The window then starts small and grows with what is delivered.
 */
final class ReceiveWindow {
    private static final long SMALLEST = 4 << 10;

    private final long fullSize;
    private long size;
    private long limit;
    private long announcedLimit;
    private long deliveredBefore;
    private boolean isShut;
    private boolean owesRewind;
    private int rewindsUnconfirmed;

    ReceiveWindow(long fullSize) {
        this.fullSize = fullSize;
        this.size = fullSize;
        this.limit = fullSize;
    }

    long limit() {
        return limit;
    }

    void onAnnounced() {
        announcedLimit = limit;
    }

    boolean isShut() {
        return isShut;
    }

    /** Returns whether the stream bytes that come now were sent before the peer knew of a drop. */
    boolean isDiscarding() {
        return owesRewind || rewindsUnconfirmed > 0;
    }

    void check(long frameEnd) throws ProtocolException {
        if (frameEnd > announcedLimit && !isDiscarding()) {
            throw new ProtocolException("the peer sent " + (frameEnd - announcedLimit) + " bytes past its credit");
        }
    }

    /** Takes back all credit beyond {@code offset}, from where the stream has been dropped. */
    void shut(long offset) {
        isShut = true;
        owesRewind = true;
        limit = offset;
        announcedLimit = offset;
        size = SMALLEST;
    }

    void reopen(long delivered) {
        isShut = false;
        deliveredBefore = delivered;
    }

    /**
     * Raises the credit as far as it may go, and returns whether that is worth a frame of its own.
     *
     * @param needed the offset that the next delivery needs, however small the window
     */
    boolean extend(long delivered, long arrived, long needed) {
        if (isShut) {
            return false;
        }
        if (size < fullSize) {
            size = Math.min(fullSize, size + delivered - deliveredBefore);
            deliveredBefore = delivered;
        }
        limit = Math.max(limit, Math.max(delivered + size, needed));
        return limit > announcedLimit
                && announcedLimit - arrived <= size / 2
                && (limit - announcedLimit >= size / 4 || arrived == announcedLimit);
    }

    boolean owesRewind() {
        return owesRewind;
    }

    void writeRewind(Lane lane, long arrived) {
        if (owesRewind) {
            lane.writeControl(Frame.REWIND, new Resume(arrived).encode());
            owesRewind = false;
            rewindsUnconfirmed++;
        }
    }

    void onRewound() throws ProtocolException {
        if (rewindsUnconfirmed == 0) {
            throw FrameParser.unexpected(Frame.REWOUND);
        }
        rewindsUnconfirmed--;
    }

    /** Attaching a lane tells the peer where to go on, as a rewind does. */
    void onNewLane() {
        owesRewind = false;
        rewindsUnconfirmed = 0;
    }
}
