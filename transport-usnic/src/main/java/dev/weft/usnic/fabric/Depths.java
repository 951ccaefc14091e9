package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Pointer;

/** How many buffers an endpoint has to send from and to receive into. */
record Depths(int send, int receive) {
    private static final int FEWEST_SENDS = 16;
    private static final int FEWEST_RECEIVES = 32;

    // What the usnic provider locks for each entry of a ring.
    private static final int DESCRIPTOR = 16;
    private static final int COMPLETION = 16;
    private static final int SEND_COPY = 992;
    private static final int RECEIVE_HEADER = 64;

    /** Returns these depths, lowered in step until they lock at most {@code bytes} or are too few to be of use. */
    Depths within(long bytes, int prefix, int maxPayload) {
        Depths depths = this;
        while (depths.lockedBytes(prefix, maxPayload) > bytes) {
            Depths fewer = new Depths(lower(depths.send, FEWEST_SENDS), lower(depths.receive, FEWEST_RECEIVES));
            if (fewer.equals(depths)) {
                break;
            }
            depths = fewer;
        }
        return depths;
    }

    private static int lower(int depth, int fewest) {
        return Math.min(depth, Math.max(fewest, depth * 7 / 8));
    }

    /** Returns about how much a usNIC endpoint locks, for its buffers and its rings. */
    long lockedBytes(int prefix, int maxPayload) {
        return Slots.size(send, prefix, maxPayload)
                + (long) Slots.size(receive, prefix, maxPayload)
                + ringEntries(send) * (DESCRIPTOR + COMPLETION + SEND_COPY)
                + ringEntries(receive) * (DESCRIPTOR + COMPLETION + RECEIVE_HEADER);
    }

    private static long ringEntries(int depth) {
        return Math.max(32, 2 * Long.highestOneBit(depth + 1));
    }

    /** Asks for rings of these depths. By default a usNIC's have 4,096 entries, which lock over 4 MiB. */
    void sizeRings(Pointer info) {
        Pointer sends = info.getPointer(FI_INFO__TX_ATTR);
        sends.setLong(FI_TX_ATTR__SIZE, send + 1L);
        sends.setLong(FI_TX_ATTR__IOV_LIMIT, 1);
        Pointer receives = info.getPointer(FI_INFO__RX_ATTR);
        receives.setLong(FI_RX_ATTR__SIZE, receive + 1L);
        receives.setLong(FI_RX_ATTR__IOV_LIMIT, 1);
    }
}
