package dev.weft.spi;

/** What stands behind a device, best first. A path ranks by the worse of its two ends, before any speed counts. */
public enum DeviceKind {
    /** An adapter, or a bond, bridge or VLAN on one. A device of which nothing is known counts as one. */
    PHYSICAL,
    /** Software with no adapter in sight, such as a veth or a bridge of containers. */
    VIRTUAL,
    /** It wraps its traffic in other packets, as a tun, tap, WireGuard or VXLAN device does. */
    TUNNEL
}
