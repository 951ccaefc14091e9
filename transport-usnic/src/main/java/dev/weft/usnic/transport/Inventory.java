package dev.weft.usnic.transport;

import dev.weft.spi.Host;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import dev.weft.usnic.fabric.Libfabric;
import dev.weft.usnic.fabric.Offer;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Describes the interfaces. Link state, speed and routes are the kernel's, because the usnic provider reads them only
 * once in a process.
 */
final class Inventory {
    /** The IPv4 and UDP headers. */
    static final int HEADERS = 28;

    /** Every description repeats these, so a longer list counts as a route to everywhere. */
    private static final int MOST_OTHER_ROUTES = 32;

    private static final int MIN_PAYLOAD = 256;
    private static final int ETHERNET_OVERHEAD = 38;
    private static final int ASSUMED_MBPS = 100;
    private static final int SMALL_FRAME_BITS = 576;
    // Estimates of one-way latency, without the time on the wire.
    private static final int ADAPTER_NANOS = 2_000;
    private static final int KERNEL_NANOS = 6_000;

    private final String provider;
    private final boolean isUsnic;
    private final boolean isSaved;
    private final List<NetworkDevice> networkDevices;
    private final List<IpRoute> routes;
    private final String otherRoutes;
    private final Map<String, String> adapters;

    /** Reads the host once. */
    Inventory(Host host, String provider) throws IOException {
        this.provider = provider;
        isUsnic = provider.equals(Libfabric.USNIC);
        isSaved = host.isSaved();
        networkDevices = host.networkDevices();
        routes = host.routes();
        // A usNIC sends only by its own interface, and a socket by any.
        List<IpPrefix> others = destinations(routes, route -> route.device().isEmpty() || !isUsnic);
        otherRoutes = others.size() > MOST_OTHER_ROUTES ? "0.0.0.0/0" : join(others);
        adapters = isUsnic ? adapters(host) : Map.of();
    }

    /** Returns the usNIC devices in sysfs, each with the name of its network device. It loads no native code. */
    static Map<String, String> adapters(Host host) throws IOException {
        Map<String, String> adapters = new TreeMap<>();
        Path folder = host.root().resolve("sys/class/infiniband");
        if (Files.isDirectory(folder)) {
            // udev renames usnic_0 to a name like usnicp6s0.
            try (DirectoryStream<Path> devices = Files.newDirectoryStream(folder, "usnic*")) {
                for (Path device : devices) {
                    Path wire = device.resolve("iface");
                    adapters.put(
                            device.getFileName().toString(),
                            Files.isReadable(wire) ? Files.readString(wire).strip() : "");
                }
            }
        }
        return adapters;
    }

    /** Describes what the provider offers, and the adapters that it leaves out. */
    List<InterfaceDescription> offered(List<Offer> offers) {
        Map<String, InterfaceDescription> found = new TreeMap<>();
        for (Offer offer : offers) {
            String name = offer.device();
            Optional<NetworkDevice> wire = named(adapters.getOrDefault(name, name))
                    .or(() -> networkDevices.stream()
                            .filter(device -> subnet(device, offer.address()).isPresent())
                            .findFirst());
            found.put(name, describe(name, wire, Optional.of(offer)));
        }
        adapters.forEach((name, wire) -> found.computeIfAbsent(name, absent -> notOffered(name, wire)));
        return List.copyOf(found.values());
    }

    /** Describes a saved host, from its files alone. */
    List<InterfaceDescription> fromFiles() {
        if (isUsnic) {
            return adapters.entrySet().stream()
                    .map(adapter -> describe(adapter.getKey(), named(adapter.getValue()), Optional.empty()))
                    .toList();
        }
        return networkDevices.stream()
                .map(device -> describe(device.name(), Optional.of(device), Optional.empty()))
                .toList();
    }

    private InterfaceDescription notOffered(String name, String wire) {
        InterfaceDescription description = describe(name, named(wire), Optional.empty());
        return !description.isUsable()
                ? description
                : description.toBuilder()
                        .addresses(List.of())
                        .unusable("libfabric cannot open it; check the permissions under /dev/infiniband, and restart"
                                + " this process if the device came up after it")
                        .build();
    }

    private InterfaceDescription describe(String name, Optional<NetworkDevice> networkDevice, Optional<Offer> offer) {
        if (networkDevice.isEmpty()) {
            return InterfaceDescription.builder(name, medium(false))
                    .unusable("no network device belongs to it")
                    .build();
        }
        NetworkDevice wire = networkDevice.get();
        int mtu =
                Math.min(wire.mtu(), offer.map(it -> it.maxPayload() + HEADERS).orElse(Integer.MAX_VALUE));
        long speed = wire.speedMbps().orElse(ASSUMED_MBPS);
        List<IpPrefix> routed = destinations(routes, route -> route.device().equals(wire.name()));
        InterfaceDescription.Builder description = InterfaceDescription.builder(
                        name, medium(wire.linkType() == NetworkDevice.LinkType.LOOPBACK))
                .wire(wire.name())
                .kind(wire.kind())
                .mtu(mtu)
                .mtuAssumed(wire.isMtuAssumed())
                .speed(speed, wire.speedMbps().isPresent() ? SpeedSource.REPORTED : SpeedSource.ASSUMED)
                .cost(
                        (isUsnic ? ADAPTER_NANOS : KERNEL_NANOS) + SMALL_FRAME_BITS * 1000L / speed,
                        speed * 125_000 * Math.max(1, mtu - HEADERS) / (mtu + ETHERNET_OVERHEAD))
                .defaultRoute(routed.stream().anyMatch(route -> route.length() == 0))
                .property("provider", provider);
        Optional<IpPrefix> subnet = offer.isPresent()
                ? subnet(wire, offer.get().address())
                : wire.addresses().stream().filter(Inventory::isIpv4).findFirst();
        if (wire.whyUnusable().isPresent()) {
            description.unusable(wire.whyUnusable().get());
        } else if (subnet.isEmpty()) {
            description.unusable(wire.name()
                    + (wire.addresses().stream().anyMatch(Inventory::isIpv4)
                            ? " has changed its IPv4 address since libfabric read it"
                            : " has no IPv4 address"));
        } else if (mtu < MIN_PAYLOAD + HEADERS) {
            description.unusable("its MTU of " + mtu + " is below " + (MIN_PAYLOAD + HEADERS));
        } else {
            int protocol = offer.map(Offer::protocol).orElse(Libfabric.UDP_PROTOCOL);
            description
                    .addresses(List.of(new UsnicAddress(subnet.get().address(), 0, protocol).on(name)))
                    .property(Routes.SUBNET, subnet.get().toString())
                    .property(Routes.ROUTES, join(routed));
            if (!otherRoutes.isEmpty()) {
                description.property(Routes.OTHER_ROUTES, otherRoutes);
            }
            if (!isSaved) {
                description.attachment(new Routes.Live(wire.index(), isUsnic));
            }
        }
        return description.build();
    }

    private static List<IpPrefix> destinations(List<IpRoute> routes, Predicate<IpRoute> wanted) {
        return routes.stream()
                .filter(wanted)
                .map(IpRoute::destination)
                .filter(Inventory::isIpv4)
                .distinct()
                .toList();
    }

    private static String join(List<IpPrefix> prefixes) {
        return prefixes.stream().map(IpPrefix::toString).collect(Collectors.joining(","));
    }

    private Medium medium(boolean loopback) {
        if (loopback) {
            return Medium.LOOPBACK;
        }
        return isUsnic ? Medium.RDMA : Medium.NETWORK;
    }

    private Optional<NetworkDevice> named(String name) {
        return networkDevices.stream()
                .filter(device -> device.name().equals(name))
                .findFirst();
    }

    private static Optional<IpPrefix> subnet(NetworkDevice device, InetAddress address) {
        return device.addresses().stream()
                .filter(prefix -> prefix.address().equals(address))
                .findFirst();
    }

    private static boolean isIpv4(IpPrefix prefix) {
        return prefix.address() instanceof Inet4Address;
    }
}
