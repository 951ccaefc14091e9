package dev.weft.core.host;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.NetworkDevice;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A network device as it was when read. */
record Device(
        @Override String name,
        @Override int index,
        @Override LinkType linkType,
        @Override DeviceKind kind,
        @Override Optional<String> whyUnusable,
        OptionalInt shownMtu,
        @Override OptionalInt speedMbps,
        @Override String hardwareAddress,
        @Override List<IpPrefix> addresses,
        @Override List<IpPrefix> expiringAddresses)
        implements NetworkDevice {
    private static final int DEFAULT_MTU = 1500;

    @Override
    public boolean isTunnel() {
        return kind == DeviceKind.TUNNEL;
    }

    @Override
    public int mtu() {
        return shownMtu.orElse(DEFAULT_MTU);
    }

    @Override
    public boolean isMtuAssumed() {
        return shownMtu.isEmpty();
    }

    Device withAddresses(List<IpPrefix> usable, List<IpPrefix> expiring) {
        return new Device(
                name, index, linkType, kind, whyUnusable, shownMtu, speedMbps, hardwareAddress, usable, expiring);
    }
}
