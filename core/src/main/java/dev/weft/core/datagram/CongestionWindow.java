package dev.weft.core.datagram;

/**
 * How many packets may be in flight: it doubles each round trip until the first loss, then grows by one and shrinks by
 * a quarter. The floor suits a local network, where a few frames' worth fits any switch's queue.
 */
final class CongestionWindow {
    private static final int FLOOR_BYTES = 48 << 10;
    private static final int MAX_FLOOR = 32;

    private final int floor;
    private final int ceiling;
    private int size;
    private int threshold;
    private int credit;
    private long reducedAt = -1;

    CongestionWindow(int payloadSize, int ceiling) {
        this.floor = Math.max(2, Math.min(MAX_FLOOR, FLOOR_BYTES / payloadSize));
        this.ceiling = ceiling;
        this.size = floor;
        this.threshold = ceiling;
    }

    int size() {
        return size;
    }

    int floor() {
        return floor;
    }

    void grow(int arrivedPackets) {
        if (size < threshold) {
            size = Math.min(size + arrivedPackets, threshold);
            return;
        }
        credit += arrivedPackets;
        if (credit >= size) {
            credit = 0;
            size = Math.min(size + 1, ceiling);
        }
    }

    /** Shrinks once for all the packets that were in flight together. */
    void onLoss(long lostStamp, long newestStamp) {
        if (lostStamp > reducedAt) {
            reducedAt = newestStamp;
            size = Math.max(floor, size - size / 4);
            threshold = size;
        }
    }

    /** Starts again from the floor, because nothing is known of a path that has been silent. */
    void restart() {
        size = floor;
    }
}
