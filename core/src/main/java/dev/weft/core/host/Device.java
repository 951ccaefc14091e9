package dev.weft.core.host;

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
        @Override boolean isTunnel,
        @Override Optional<String> whyUnusable,
        @Override int mtu,
        @Override OptionalInt speedMbps,
        @Override String hardwareAddress,
        @Override List<IpPrefix> addresses)
        implements NetworkDevice {
    static final int DEFAULT_MTU = 1500;
}
