package dev.weft.tcp;

import dev.weft.spi.NetworkDevice.LinkType;

/** Estimates what TCP achieves on a link. The figures only rank paths. */
final class CostModel {
    static final int ASSUMED_SPEED_MBPS = 100;

    private static final int SMALL_FRAME_BITS = 576;
    private static final int KERNEL_NANOS = 5200;
    private static final int IP_AND_TCP_HEADER_BYTES = 40;

    private CostModel() {}

    static long latencyNanos(long speedMbps) {
        return Math.round(SMALL_FRAME_BITS * 1000.0 / speedMbps + KERNEL_NANOS);
    }

    static long bytesPerSecond(long speedMbps, int mtu, LinkType type) {
        double framingBytes = switch (type) {
            case ETHERNET -> 38;
            case INFINIBAND -> 100;
            case LOOPBACK, OTHER -> 0;
        };
        double payloadShare = (mtu - IP_AND_TCP_HEADER_BYTES) / (mtu + framingBytes);
        return Math.max(1, Math.round(speedMbps * 1e6 / Byte.SIZE * payloadShare));
    }
}
