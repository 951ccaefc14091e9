package dev.weft.ib;

import java.net.ProtocolException;

/**
 * One link's flow control. A credit stands for a buffer that the peer has posted, and every message costs one, so none
 * ever finds the peer not ready. Any message can carry a grant. The last credit is kept for one that does, or both ends
 * could be left without.
 */
final class Credits {
    /**
     * What each end starts with. With fewer, a message that only grants would leave its sender in need of a grant in
     * turn, for ever. Part of the wire protocol.
     */
    static final int FIRST = 3;

    static final int MOST = 4096;

    private int held = FIRST;
    private int owed;
    private boolean wasGranted;
    private int surplus;
    private boolean holdsExtra;

    boolean allowsMessage() {
        return held > 1;
    }

    /** Returns whether a message can be sent that either grants or ends the link. */
    boolean allowsLastMessage() {
        return held > 0;
    }

    /** Pays for a message and returns its tag, which grants all that is owed. */
    int spend(int type) {
        int tag = Tag.of(type, owed);
        owed = 0;
        held--;
        surplus = type == Tag.IDLE ? surplus - 1 : surplus;
        return tag;
    }

    void onGrant(int count) throws ProtocolException {
        held += count;
        if (held > MOST) {
            throw new ProtocolException("the peer granted more than " + MOST + " credits");
        }
        holdsExtra |= held > FIRST;
        wasGranted = true;
    }

    /** Notes buffers that were posted for the peer. */
    void owe(int count) {
        owed += count;
    }

    int owed() {
        return owed;
    }

    /** Returns whether it may hold buffers that the peer's links share, so that {@link #checkUse} is due now and then. */
    boolean holdsExtra() {
        return holdsExtra;
    }

    /** Decides to give up all credits if no more were needed since the last call. */
    void checkUse() {
        if (holdsExtra && !wasGranted) {
            holdsExtra = false;
            surplus = held;
        }
        wasGranted = false;
    }

    /** Returns whether a {@link Tag#IDLE} message is due. */
    boolean hasSurplus() {
        return surplus > 0;
    }
}
