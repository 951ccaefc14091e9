package dev.weft.shm;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * Divides a node's memory for grown rings equally among those that are busy, whichever end writes them. A ring that has
 * stopped moving does not count, so a stalled peer takes nothing from the others. Any thread.
 */
final class RingBudget {
    /** So many busy rings can have the largest size at once, unless that would take more than {@link #USUAL_TOTAL}. */
    static final int FULL_SIZE_RINGS = 32;

    /** A ring gets larger only while there is space to spare, which new links and other programs need more. */
    static final int MODEST_SIZE = 512 * 1024;

    private static final int FEWEST_FULL_SIZE_RINGS = 4;
    private static final int USUAL_TOTAL = 16 << 20;

    private final int maxRingSize;
    private final int fullSizeRings;
    private final BooleanSupplier hasSpareSpace;
    private final AtomicInteger busyRings = new AtomicInteger();

    RingBudget(int maxRingSize, BooleanSupplier hasSpareSpace) {
        this.maxRingSize = maxRingSize;
        this.fullSizeRings = Math.max(FEWEST_FULL_SIZE_RINGS, Math.min(FULL_SIZE_RINGS, USUAL_TOTAL / maxRingSize));
        this.hasSpareSpace = hasSpareSpace;
    }

    /** Returns one ring's share. It runs {@code onBusy} each time that it starts to count. */
    Share newShare(Runnable onBusy) {
        return new Share(onBusy);
    }

    /** For the thread of the ring's worker. */
    final class Share {
        private final Runnable onBusy;
        private boolean isCounted;
        private boolean wasClaimed;

        private Share(Runnable onBusy) {
            this.onBusy = onBusy;
        }

        /** Counts the ring as busy, and returns the size to which it may grow now. */
        int claim() {
            wasClaimed = true;
            if (!isCounted) {
                isCounted = true;
                busyRings.incrementAndGet();
                onBusy.run();
            }
            long equalPart = (long) fullSizeRings * maxRingSize / Math.max(fullSizeRings, busyRings.get());
            return Integer.highestOneBit((int) equalPart);
        }

        boolean hasSpaceFor(int size) {
            return size <= MODEST_SIZE || hasSpareSpace.getAsBoolean();
        }

        /** Releases the share unless it was claimed since the last call, and returns whether it is still held. */
        boolean renew() {
            if (!wasClaimed) {
                release();
            }
            wasClaimed = false;
            return isCounted;
        }

        void release() {
            if (isCounted) {
                isCounted = false;
                busyRings.decrementAndGet();
            }
        }
    }
}
