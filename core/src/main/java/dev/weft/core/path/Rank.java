package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.util.Comparator;

/**
 * How good a path is; less is better.
 *
 * @param order the transport's place in {@code transports}, or 0 under {@code auto}
 * @param tier 0 for shared memory, 1 for loopback, 2 for the rest
 * @param costNanos the estimated time to move 64 KiB
 */
public record Rank(int order, int tier, long costNanos) implements Comparable<Rank> {
    private static final Comparator<Rank> ORDER =
            Comparator.comparingInt(Rank::order).thenComparingInt(Rank::tier).thenComparingLong(Rank::costNanos);
    private static final double REFERENCE_BYTES = 64 * 1024;

    /** Ranks by the slower end. */
    static Rank of(int order, InterfaceDescription local, NodeAddress.Entry remote) {
        long latency = Math.max(local.latencyNanos(), remote.latencyNanos());
        long bandwidth = Math.max(1, Math.min(local.bytesPerSecond(), remote.bytesPerSecond()));
        return new Rank(order, Math.max(tier(local.medium()), tier(remote.medium())), (long)
                (latency + REFERENCE_BYTES * 1e9 / bandwidth));
    }

    private static int tier(Medium medium) {
        return switch (medium) {
            case SHARED_MEMORY -> 0;
            case LOOPBACK -> 1;
            case RDMA, NETWORK -> 2;
        };
    }

    public boolean isBetterThan(Rank other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(Rank other) {
        return ORDER.compare(this, other);
    }
}
