package dev.weft.shm;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Divides a node's memory for grown rings equally among those that are busy, whichever end writes them. A ring that has
 * stopped moving does not count, so a stalled peer takes nothing from the others. Any thread.
 */
final class RingBudget {
    /** So many busy rings can have the largest size at once. */
    static final int FULL_SIZE_RINGS = 32;

    private final int maxRingSize;
    private final AtomicInteger busyRings = new AtomicInteger();

    RingBudget(int maxRingSize) {
        this.maxRingSize = maxRingSize;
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
            long equalPart = (long) FULL_SIZE_RINGS * maxRingSize / Math.max(FULL_SIZE_RINGS, busyRings.get());
            return Integer.highestOneBit((int) equalPart);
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
