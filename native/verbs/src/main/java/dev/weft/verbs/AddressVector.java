package dev.weft.verbs;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * How packets get to a peer: an {@code ibv_ah_attr}.
 *
 * @param port the local port
 * @param destinationLid the peer's LID with the path bits; on RoCE, a UDP source port for drivers that take one
 * @param serviceLevel 0 to 15
 * @param sourcePathBits the low bits of the local LID
 * @param route the global route header, if packets carry one
 */
public record AddressVector(
        int port,
        int destinationLid,
        int serviceLevel,
        int sourcePathBits,
        @Nullable GlobalRoute route) {
    /**
     * A global route header.
     *
     * @param prefix the first half of the peer's GID
     * @param interfaceId its second half
     * @param sourceGidIndex where the local GID is in the port's table
     * @param hopLimit how many routers a packet may pass
     * @param trafficClass on RoCE v2, the IP header's DSCP and ECN bits
     */
    public record GlobalRoute(long prefix, long interfaceId, int sourceGidIndex, int hopLimit, int trafficClass) {}

    void writeTo(ByteBuffer target, int at) {
        target.putShort(at + Abi.AH_DLID, (short) destinationLid)
                .put(at + Abi.AH_SL, (byte) serviceLevel)
                .put(at + Abi.AH_SRC_PATH_BITS, (byte) sourcePathBits)
                .put(at + Abi.AH_PORT_NUM, (byte) port);
        if (route != null) {
            target.duplicate()
                    .order(ByteOrder.BIG_ENDIAN)
                    .putLong(at + Abi.AH_DGID, route.prefix())
                    .putLong(at + Abi.AH_DGID + Long.BYTES, route.interfaceId())
                    .put(at + Abi.AH_SGID_INDEX, (byte) route.sourceGidIndex())
                    .put(at + Abi.AH_HOP_LIMIT, (byte) route.hopLimit())
                    .put(at + Abi.AH_TRAFFIC_CLASS, (byte) route.trafficClass())
                    .put(at + Abi.AH_IS_GLOBAL, (byte) 1);
        }
    }
}
