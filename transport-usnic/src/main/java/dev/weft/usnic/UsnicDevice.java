package dev.weft.usnic;

import java.net.Inet4Address;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * One usNIC device, as libfabric's provider described it. Immutable.
 *
 * @param name such as {@code usnic_0} or {@code usnicp6s0}
 * @param networkDevice the kernel's interface on the same port
 * @param macAddress in lower case, with colons
 * @param ipAddress empty if none is set
 * @param netmask empty if none is set
 * @param prefixLength the length of the subnet's prefix
 * @param mtu the largest IP packet, in bytes
 * @param isLinkUp whether the port has a link
 * @param speedMbps the link's speed
 * @param model what the adapter is
 * @param resources what the adapter offers
 * @param capabilities whether each feature, such as {@code USD_CAP_PIO}, is present, in the provider's order
 */
public record UsnicDevice(
        String name,
        String networkDevice,
        String macAddress,
        Optional<Inet4Address> ipAddress,
        Optional<Inet4Address> netmask,
        int prefixLength,
        int mtu,
        boolean isLinkUp,
        long speedMbps,
        Model model,
        Resources resources,
        Map<String, Boolean> capabilities) {

    public UsnicDevice {
        capabilities = Collections.unmodifiableMap(new LinkedHashMap<>(capabilities));
    }

    /**
     * What an adapter is.
     *
     * @param productId Cisco's ordering code
     * @param nicName the marketing name; empty if there is none
     * @param deviceId the PCI subsystem id
     * @param vendorId the PCI vendor id
     * @param vendorPartId the PCI device id
     * @param firmware the firmware's version
     */
    public record Model(
            String productId, String nicName, long deviceId, long vendorId, long vendorPartId, String firmware) {}

    /** The counts of an adapter's virtual functions (VF), completion queues (CQ) and queue pairs (QP). */
    public record Resources(
            long vfs,
            long cqPerVf,
            long qpPerVf,
            long interruptsPerVf,
            long maxCq,
            long maxCqEntries,
            long maxQp,
            long maxSendCredits,
            long maxRecvCredits) {}
}
