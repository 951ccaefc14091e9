package dev.weft.spi;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** One of the kernel's network devices, as it was when read. Immutable. Only Weft implements this interface. */
public interface NetworkDevice {
    /** The kind of frames that a device carries. */
    enum LinkType {
        ETHERNET,
        INFINIBAND,
        LOOPBACK,
        OTHER
    }

    /** Returns the name, such as {@code eth0}. */
    String name();

    /** Returns the kernel's index, or 0 if that is not known. */
    int index();

    /** Returns the kind of frames that it carries. */
    LinkType linkType();

    /** Returns whether it wraps its traffic in other packets, as a tun, tap, WireGuard or VXLAN device does. */
    default boolean isTunnel() {
        return false;
    }

    /** Returns what stands behind it. */
    default DeviceKind kind() {
        return isTunnel() ? DeviceKind.TUNNEL : DeviceKind.PHYSICAL;
    }

    /** Returns why it cannot carry traffic of its own (it is down, or a member of a bond or bridge), if so. */
    Optional<String> whyUnusable();

    /** Returns the MTU; 1,500 if that is not known. */
    int mtu();

    /** Returns whether {@link #mtu} is a guess, because the host does not show it. */
    default boolean isMtuAssumed() {
        return false;
    }

    /** Returns the speed, if the device reports one that makes sense. */
    OptionalInt speedMbps();

    /** Returns the hardware address in lower case with colons; empty if it has none. */
    String hardwareAddress();

    /**
     * Returns its IP addresses, each with the length of its subnet's prefix. Those that cannot be used, because
     * duplicate address detection is under way or has failed, are left out.
     */
    List<IpPrefix> addresses();

    /** Returns those of {@link #addresses} that will expire: IPv6 addresses that are temporary or deprecated. */
    default List<IpPrefix> expiringAddresses() {
        return List.of();
    }
}
