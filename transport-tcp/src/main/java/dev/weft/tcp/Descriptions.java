package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.DeviceKind;
import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.NetworkDevice.LinkType;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Describes a host's devices, each with those of its addresses that are worth offering to a peer. */
final class Descriptions {
    /** More virtual devices than this with only link-local addresses are taken for those of containers. */
    private static final int MOST_BARE_DEVICES = 4;

    private final Speeds speeds;
    private final Map<String, List<IpRoute>> routes;
    private final boolean hasGuests;
    private final Predicate<InetAddress> reachesListeners;

    private Descriptions(Host host, List<NetworkDevice> devices, Speeds speeds) {
        this.speeds = speeds;
        this.reachesListeners = Vrfs.reachingListeners(host, devices);
        this.routes = host.routes().stream()
                .filter(Descriptions::canBeDialled)
                .collect(Collectors.groupingBy(IpRoute::device));
        this.hasGuests = devices.stream()
                        .filter(device -> device.whyUnusable().isEmpty()
                                && device.kind() != DeviceKind.PHYSICAL
                                && !device.addresses().isEmpty()
                                && device.addresses().stream().allMatch(held -> Addresses.needsZone(held.address())))
                        .count()
                > MOST_BARE_DEVICES;
    }

    static List<InterfaceDescription> of(Host host, List<NetworkDevice> devices, Speeds speeds) {
        Descriptions descriptions = new Descriptions(host, devices, speeds);
        List<InterfaceDescription> interfaces = new ArrayList<>();
        for (NetworkDevice device : devices) {
            InterfaceDescription.Builder description = descriptions.describe(device);
            if (interfaces.isEmpty()) {
                HostProperties.writeRuleRoutes(description, descriptions.routesBy(""));
            }
            interfaces.add(description.build());
        }
        return interfaces;
    }

    /** Leaves out the routes of link-local IPv6, which goes by zone, and of IPv4-mapped addresses, which go as IPv4. */
    private static boolean canBeDialled(IpRoute route) {
        InetAddress to = route.destination().address();
        return !(to instanceof Inet6Address)
                || (!to.isLinkLocalAddress() && Addresses.parseLiteral(Addresses.text(to)) instanceof Inet6Address);
    }

    private List<IpRoute> routesBy(String device) {
        return routes.getOrDefault(device, List.of());
    }

    private InterfaceDescription.Builder describe(NetworkDevice device) {
        Optional<Integer> configured = speeds.of(device.name());
        int speed = configured.orElse(device.speedMbps().orElse(CostModel.ASSUMED_SPEED_MBPS));
        SpeedSource unconfigured = device.speedMbps().isPresent() ? SpeedSource.REPORTED : SpeedSource.ASSUMED;
        List<IpRoute> own = routesBy(device.name());
        InterfaceDescription.Builder description = InterfaceDescription.builder(
                        device.name(), device.linkType() == LinkType.LOOPBACK ? Medium.LOOPBACK : Medium.NETWORK)
                .kind(device.kind())
                .mtu(device.mtu())
                .mtuAssumed(device.isMtuAssumed())
                .speed(speed, configured.isPresent() ? SpeedSource.CONFIGURED : unconfigured)
                .cost(CostModel.latencyNanos(speed), CostModel.bytesPerSecond(speed, device.mtu(), device.linkType()))
                .defaultRoute(own.stream().anyMatch(route -> route.destination().length() == 0))
                .addresses(offeredAddresses(device))
                .property("linkType", device.linkType().name().toLowerCase(Locale.ROOT));
        HostProperties.write(description, device, own);
        // An unnumbered link sends from another device's address.
        if (device.addresses().isEmpty() && own.isEmpty()) {
            description.unusable("it has no IP address");
        }
        device.whyUnusable().ifPresent(description::unusable);
        return description;
    }

    /** Peers keep addresses for long, and cannot tell which of their links a link-local one is on. */
    private List<Address> offeredAddresses(NetworkDevice device) {
        Predicate<IpPrefix> hasZone = held -> Addresses.needsZone(held.address());
        Predicate<IpPrefix> expires = device.expiringAddresses()::contains;
        boolean hasLastingIpv6 = device.addresses().stream()
                .anyMatch(hasZone.or(expires)
                        .or(held -> held.address() instanceof Inet4Address)
                        .negate());
        boolean offersLinkLocal =
                device.addresses().stream().allMatch(hasZone) && (device.kind() == DeviceKind.PHYSICAL || !hasGuests);
        return device.addresses().stream()
                .filter(held -> hasZone.test(held) ? offersLinkLocal : !(hasLastingIpv6 && expires.test(held)))
                .filter(held -> reachesListeners.test(held.address()))
                .map(held -> Addresses.encode(device.name(), held.address(), 0))
                .toList();
    }
}
