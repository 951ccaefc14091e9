package dev.weft.core.plugin;

import dev.weft.NodeDescription;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** One reading of the host, by every plugin that a node uses. Its methods read nothing more. Any thread. */
public final class Inventory {
    private final Map<String, NodeDescription> descriptions = new ConcurrentHashMap<>();
    private final Map<String, Boolean> isTunnelByDevice = new HashMap<>();
    private final long beganNanos;
    private final Map<String, Listing> listings;
    private final InterfaceFilter filter;
    private final List<NetworkDevice> devices;
    private final BiFunction<Inventory, String, NodeDescription> describer;

    /** @param devices what {@code filter} needs */
    Inventory(
            long beganNanos,
            Map<String, Listing> listings,
            InterfaceFilter filter,
            List<NetworkDevice> devices,
            BiFunction<Inventory, String, NodeDescription> describer) {
        this.beganNanos = beganNanos;
        this.listings = listings;
        this.filter = filter;
        this.devices = devices;
        this.describer = describer;
        for (Listing listing : listings.values()) {
            listing.interfaces()
                    .forEach(one -> isTunnelByDevice.merge(one.device(), one.isTunnel(), Boolean::logicalOr));
        }
    }

    /** Returns whether it has every change from before {@code nanos}, a value of {@link System#nanoTime}. */
    public boolean beganAfter(long nanos) {
        return beganNanos - nanos > 0;
    }

    /** Describes the node as {@link Transports#describe} does, for the scheme that this reading was asked for, or none. */
    public NodeDescription describe(String named) {
        return descriptions.computeIfAbsent(named, scheme -> describer.apply(this, scheme));
    }

    /** Returns the interfaces of an enabled or named transport, unfiltered, or throws why there are none. */
    public List<InterfaceDescription> interfaces(String transport) throws TransportException {
        Listing listing = Objects.requireNonNull(listings.get(transport), transport);
        if (listing.failed()) {
            throw new TransportException(listing.reason(), listing.remedy());
        }
        return listing.interfaces();
    }

    /** Returns {@code described}, marked unusable if the setting {@code interfaces} leaves it out. */
    public InterfaceDescription filtered(InterfaceDescription described) {
        return filter.apply(described, devices);
    }

    /** Returns why the setting {@code interfaces} leaves out that network device, if it does. */
    public Optional<String> whyExcluded(String device) {
        return filter.whyExcluded(device, devices);
    }

    /** Returns whether any transport lists that device. */
    public boolean has(String device) {
        return isTunnelByDevice.containsKey(device);
    }

    /** Returns whether any transport lists that device as a tunnel. */
    public boolean isTunnel(String device) {
        return isTunnelByDevice.getOrDefault(device, false);
    }

    Map<String, Listing> listings() {
        return listings;
    }

    /** Returns the network devices under the interfaces that have an address. */
    List<String> wires() {
        return listings.values().stream()
                .flatMap(listing -> listing.interfaces().stream())
                .filter(described -> !described.addresses().isEmpty())
                .map(InterfaceDescription::wire)
                .distinct()
                .toList();
    }

    boolean showsTheSameAs(Inventory other) {
        return listings.equals(other.listings) && devices.equals(other.devices);
    }
}
