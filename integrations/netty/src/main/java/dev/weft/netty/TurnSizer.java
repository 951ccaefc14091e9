package dev.weft.netty;

/**
 * Decides how much of a channel's input one turn of the read loop takes. A batch of small requests that is slow to handle
 * gets two turns, so that the peer works on the first replies meanwhile. Otherwise the two ends would wait for each other
 * in turn. Its loop only.
 */
final class TurnSizer {
    private static final int SMALLEST_HALVED_BYTES = 2 * 1024;

    /** More than this is bulk, or a backlog that keeps the peer busy anyway. */
    private static final int LARGEST_HALVED_BYTES = 16 * 1024;

    /** A further turn may cost a system call, which must be a small part of the whole. */
    private static final long SHORTEST_HALVED_NANOS = 40_000;

    private double nanosPerByte;
    private boolean isHalved;
    private boolean isTimed;
    private long startedAt;

    /**
     * Returns the most that the turn which begins may take of {@code waiting} bytes.
     *
     * @param isAlone whether no other channel of the loop has work
     */
    int begin(int waiting, boolean isAlone) {
        isTimed = isAlone && !isHalved && waiting >= SMALLEST_HALVED_BYTES && waiting <= LARGEST_HALVED_BYTES;
        isHalved = isTimed && waiting * nanosPerByte >= SHORTEST_HALVED_NANOS;
        if (isTimed) {
            startedAt = System.nanoTime();
        }
        return isHalved ? waiting / 2 : Integer.MAX_VALUE;
    }

    void end(int taken) {
        if (isTimed) {
            nanosPerByte = (double) (System.nanoTime() - startedAt) / taken;
        }
    }
}
