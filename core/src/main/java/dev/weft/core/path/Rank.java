package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.spi.DeviceKind;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import dev.weft.spi.Reachability.Evidence;
import java.util.Comparator;

/**
 * How good a path is; less is better.
 *
 * @param order the transport's place in {@code transports}, or 0 under {@code auto}
 * @param costNanos the estimated time to move 64 KiB
 */
public record Rank(int order, Tier tier, long costNanos) implements Comparable<Rank> {
    /** What counts before any figure, best first. A virtual device reports a speed that it has made up. */
    public enum Tier {
        SHARED_MEMORY,
        LOOPBACK,
        PHYSICAL,
        VIRTUAL,
        TUNNEL,
        LAST_RESORT
    }

    /** A router's speed is unknown, but a routed 100G fabric must still beat a flat 1G or 25G network. */
    private static final int ROUTED_COST_FACTOR = 3;

    private static final Comparator<Rank> ORDER =
            Comparator.comparingInt(Rank::order).thenComparing(Rank::tier).thenComparingLong(Rank::costNanos);
    private static final double REFERENCE_BYTES = 64 * 1024;

    /** Ranks by the worse end. */
    static Rank of(int order, InterfaceDescription local, NodeAddress.Entry remote, Evidence evidence) {
        long latency = Math.max(local.latencyNanos(), remote.latencyNanos());
        long bandwidth = Math.max(1, Math.min(local.bytesPerSecond(), remote.bytesPerSecond()));
        double cost = latency + REFERENCE_BYTES * 1e9 / bandwidth;
        Tier near = tier(local.medium(), local.kind(), evidence);
        Tier far = tier(remote.medium(), remote.kind(), evidence);
        // An address on the peer's loopback is reached by whichever of its devices the route ends at.
        if (remote.medium() == Medium.LOOPBACK && far.compareTo(Tier.LOOPBACK) > 0) {
            far = near;
        }
        return new Rank(order, near.compareTo(far) > 0 ? near : far, (long)
                (evidence == Evidence.ROUTED ? cost * ROUTED_COST_FACTOR : cost));
    }

    private static Tier tier(Medium medium, DeviceKind kind, Evidence evidence) {
        if (evidence == Evidence.NONE) {
            return Tier.LAST_RESORT;
        }
        if (medium == Medium.SHARED_MEMORY) {
            return Tier.SHARED_MEMORY;
        }
        if (medium == Medium.LOOPBACK && evidence == Evidence.DIRECT) {
            return Tier.LOOPBACK;
        }
        return switch (kind) {
            case PHYSICAL -> Tier.PHYSICAL;
            case VIRTUAL -> Tier.VIRTUAL;
            case TUNNEL -> Tier.TUNNEL;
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
