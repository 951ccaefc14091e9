package dev.weft.tcp;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.KernelRoute;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A host's addresses and routes, read from its interfaces' descriptions, so that a live host and a saved one are judged
 * alike. The descriptions of a live host have it attached, and only then is the kernel asked. Any thread may use it.
 */
final class Topology {
    /** A node plans with its interfaces as they are, and as the settings leave them. */
    private static final int REMEMBERED_FINDERS = 4;

    private final List<InterfaceDescription> interfaces;
    private final boolean isLive;
    private final Map<String, InterfaceDescription> byName = new HashMap<>();
    private final Map<String, List<IpPrefix>> addresses = new HashMap<>();
    private final Map<InetAddress, List<String>> holders = new HashMap<>();
    private final Map<String, List<IpRoute>> routesByDevice = new HashMap<>();
    private final List<IpRoute> routes = new ArrayList<>();
    private final List<IpRoute> subnets = new ArrayList<>();
    private volatile List<TcpPathFinder> finders = List.of();

    private Topology(List<InterfaceDescription> interfaces, boolean isLive) {
        this.interfaces = interfaces;
        this.isLive = isLive;
        interfaces.forEach(local -> byName.put(local.device(), local));
        HostProperties.read(interfaces, this::add, this::add);
    }

    /** Returns {@code interfaces} with their topology attached. */
    static List<InterfaceDescription> attach(List<InterfaceDescription> interfaces, boolean isLive) {
        Topology topology = new Topology(interfaces, isLive);
        return interfaces.stream()
                .map(local -> local.toBuilder().attachment(topology).build())
                .toList();
    }

    static Topology of(List<InterfaceDescription> interfaces) {
        return interfaces.stream()
                .findFirst()
                .flatMap(local -> local.attachment(Topology.class))
                .orElseGet(() -> new Topology(interfaces, false));
    }

    /** Of a description that was read from a file, this knows only what that one holds. */
    static Topology of(InterfaceDescription local) {
        return of(List.of(local));
    }

    private void add(String device, IpPrefix held) {
        addresses.computeIfAbsent(device, name -> new ArrayList<>()).add(held);
        holders.computeIfAbsent(held.address(), ip -> new ArrayList<>()).add(device);
        if (Addresses.isRoutable(held.address())) {
            subnets.add(new IpRoute(device, held, false, Long.MAX_VALUE));
        }
    }

    private void add(IpRoute route) {
        routesByDevice
                .computeIfAbsent(route.device(), name -> new ArrayList<>())
                .add(route);
        if (!route.device().isEmpty()) {
            routes.add(route);
        }
    }

    /** Returns the finder that may use all that the host can. */
    TcpPathFinder finder() {
        return finder(interfaces);
    }

    /** Returns the finder that may use those of {@code allowed} that are usable. One list always gets the same one. */
    TcpPathFinder finder(List<InterfaceDescription> allowed) {
        List<TcpPathFinder> known = finders;
        for (TcpPathFinder finder : known) {
            if (finder.isFor(allowed)) {
                return finder;
            }
        }
        TcpPathFinder made = new TcpPathFinder(this, allowed);
        finders = Stream.concat(Stream.of(made), known.stream())
                .limit(REMEMBERED_FINDERS)
                .toList();
        return made;
    }

    /** Returns the kernel's answer, or nothing where it cannot be asked. */
    Optional<KernelRoute> ask(@Nullable InetAddress from, InetSocketAddress to) {
        return isLive ? KernelRoute.ask(from, to) : Optional.empty();
    }

    boolean isTunnel(String device) {
        InterfaceDescription local = byName.get(device);
        return local != null && local.isTunnel();
    }

    List<IpPrefix> addressesOf(String device) {
        return addresses.getOrDefault(device, List.of());
    }

    List<String> holdersOf(InetAddress ip) {
        return holders.getOrDefault(ip, List.of());
    }

    /** Returns whether any device has an address from which {@code ip} could be dialled. */
    boolean hasSourceFor(InetAddress ip) {
        return subnets.stream()
                .anyMatch(own -> Addresses.isSameFamily(own.destination().address(), ip));
    }

    /** Returns the routes whose device is known. */
    List<IpRoute> routes() {
        return routes;
    }

    List<IpRoute> routesBy(String device) {
        return routesByDevice.getOrDefault(device, List.of());
    }

    /** Returns the IPv4 routes that only a rule leads to. Neither their devices nor the rules are known. */
    List<IpRoute> ruleRoutes() {
        return routesBy("");
    }

    /** Returns each address's subnet as a route, which ranks behind any real one of its length. */
    List<IpRoute> subnets() {
        return subnets;
    }
}
