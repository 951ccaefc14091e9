package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Pointer;
import java.net.InetAddress;

/**
 * The endpoint that a provider offers on one device.
 *
 * @param device the name of the domain
 * @param address its IPv4 address
 * @param protocol the {@code FI_PROTO_*} value, which both ends must share
 * @param maxPayload the largest packet, without the prefix
 * @param prefix how many bytes the provider keeps for itself in front of each packet
 * @param sendDepth how many sends may be outstanding
 * @param receiveDepth how many receives may be posted
 * @param needsRegistration whether buffers must be registered
 */
public record Offer(
        String device,
        InetAddress address,
        int protocol,
        int maxPayload,
        int prefix,
        int sendDepth,
        int receiveDepth,
        boolean needsRegistration) {

    private static final int LARGEST_UDP_PAYLOAD = 65_507;

    static Offer read(Pointer info) {
        Pointer endpoint = info.getPointer(FI_INFO__EP_ATTR);
        Pointer domain = info.getPointer(FI_INFO__DOMAIN_ATTR);
        boolean prefixed = (info.getLong(FI_INFO__MODE) & FI_MSG_PREFIX) != 0;
        int prefix = prefixed ? size(endpoint, FI_EP_ATTR__MSG_PREFIX_SIZE) : 0;
        return new Offer(
                Structs.textAt(domain, FI_DOMAIN_ATTR__NAME),
                Structs.readSocketAddress(info.getPointer(FI_INFO__SRC_ADDR)).getAddress(),
                endpoint.getInt(FI_EP_ATTR__PROTOCOL),
                Math.min(size(endpoint, FI_EP_ATTR__MAX_MSG_SIZE) - prefix, LARGEST_UDP_PAYLOAD),
                prefix,
                depth(info.getPointer(FI_INFO__TX_ATTR), FI_TX_ATTR__SIZE),
                depth(info.getPointer(FI_INFO__RX_ATTR), FI_RX_ATTR__SIZE),
                (domain.getInt(FI_DOMAIN_ATTR__MR_MODE) & FI_MR_LOCAL) != 0);
    }

    /** A usNIC ring keeps one entry empty, and its provider does not check for overflow. */
    private static int depth(Pointer attributes, int offset) {
        return Math.max(1, size(attributes, offset) - 1);
    }

    private static int size(Pointer struct, int offset) {
        long size = struct.getLong(offset);
        return size < 0 || size > Integer.MAX_VALUE ? Integer.MAX_VALUE : (int) size;
    }
}
