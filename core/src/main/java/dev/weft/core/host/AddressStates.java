package dev.weft.core.host;

import dev.weft.spi.IpPrefix;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The states of IPv6 addresses, which the JDK does not show. */
final class AddressStates {
    private static final int IFA_F_TEMPORARY = 0x01;
    private static final int IFA_F_OPTIMISTIC = 0x04;
    private static final int IFA_F_DADFAILED = 0x08;
    private static final int IFA_F_DEPRECATED = 0x20;
    private static final int IFA_F_TENTATIVE = 0x40;

    private record Held(String device, InetAddress address) {}

    private final Map<Held, Integer> flags = new HashMap<>();

    void put(String device, InetAddress address, int kernelFlags) {
        flags.put(new Held(device, address), kernelFlags);
    }

    /** Returns {@code device} without the addresses that cannot be used, and with those that will expire marked. */
    Device applyTo(Device device) {
        List<IpPrefix> usable = device.addresses().stream()
                .filter(address -> isUsable(flagsOf(device, address)))
                .toList();
        return device.withAddresses(
                usable,
                usable.stream()
                        .filter(address -> (flagsOf(device, address) & (IFA_F_TEMPORARY | IFA_F_DEPRECATED)) != 0)
                        .toList());
    }

    private int flagsOf(Device device, IpPrefix address) {
        return flags.getOrDefault(new Held(device.name(), address.address()), 0);
    }

    /** An optimistic address works while it is still tentative. */
    private static boolean isUsable(int flags) {
        return (flags & IFA_F_DADFAILED) == 0 && (flags & (IFA_F_TENTATIVE | IFA_F_OPTIMISTIC)) != IFA_F_TENTATIVE;
    }
}
