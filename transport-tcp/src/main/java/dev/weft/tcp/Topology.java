package dev.weft.tcp;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A host's addresses and routes. They travel as properties of each interface's description, so that a path can be
 * judged from a saved description.
 */
record Topology(List<Held> addresses, List<IpRoute> routes) {
    private static final String ADDRESSES = "hostAddresses";
    private static final String ROUTES = "hostRoutes";
    private static final String INDEX = "index";
    private static final String SEPARATOR = ", ";
    private static final String GATEWAY = "gateway";
    private static final String DIRECT = "direct";

    /** A plan judges every pair of interface and address, and all of a host's interfaces carry the same text. */
    private static volatile @Nullable Parsed lastParsed;

    private record Parsed(List<String> text, Topology topology) {}

    /** An address and the device that holds it. */
    record Held(String device, IpPrefix prefix) {}

    static Topology of(List<NetworkDevice> devices, List<IpRoute> routes) {
        return new Topology(
                devices.stream()
                        .flatMap(device -> device.addresses().stream().map(held -> new Held(device.name(), held)))
                        .toList(),
                routes.stream().filter(Topology::canBeDialled).toList());
    }

    static Topology of(InterfaceDescription local) {
        List<String> text = List.of(
                local.properties().getOrDefault(ADDRESSES, ""),
                local.properties().getOrDefault(ROUTES, ""));
        Parsed parsed = lastParsed;
        if (parsed == null || !parsed.text().equals(text)) {
            parsed = new Parsed(text, parse(text.get(0), text.get(1)));
            lastParsed = parsed;
        }
        return parsed.topology();
    }

    private static Topology parse(String addresses, String routes) {
        return new Topology(
                rows(addresses)
                        .map(row -> new Held(row[0], Addresses.parsePrefix(row[1])))
                        .toList(),
                rows(routes)
                        .map(row -> new IpRoute(
                                row[0], Addresses.parsePrefix(row[1]), row[2].equals(GATEWAY), Long.parseLong(row[3])))
                        .toList());
    }

    private static Stream<String[]> rows(String text) {
        return Arrays.stream(text.split(SEPARATOR, -1))
                .filter(row -> !row.isEmpty())
                .map(row -> row.split(" ", -1));
    }

    /** Leaves out the routes of link-local IPv6, which goes by zone, and of IPv4-mapped addresses, which go as IPv4. */
    private static boolean canBeDialled(IpRoute route) {
        InetAddress to = route.destination().address();
        return (!(to instanceof Inet6Address) && !route.device().isEmpty())
                || (to instanceof Inet6Address
                        && !to.isLinkLocalAddress()
                        && Addresses.parseLiteral(Addresses.text(to)) instanceof Inet6Address);
    }

    /** Returns the properties that {@link #of(InterfaceDescription)} reads. */
    Map<String, String> properties() {
        return Map.of(
                ADDRESSES,
                addresses.stream()
                        .map(held -> held.device() + " " + Addresses.text(held.prefix()))
                        .collect(Collectors.joining(SEPARATOR)),
                ROUTES,
                routes.stream()
                        .map(route -> route.device() + " " + Addresses.text(route.destination()) + " "
                                + (route.viaGateway() ? GATEWAY : DIRECT) + " " + route.metric())
                        .collect(Collectors.joining(SEPARATOR)));
    }

    static void putIndex(InterfaceDescription.Builder description, int index) {
        description.property(INDEX, Integer.toString(index));
    }

    static int indexOf(InterfaceDescription local) {
        return Integer.parseInt(local.properties().getOrDefault(INDEX, "0"));
    }

    List<IpPrefix> addressesOf(String device) {
        return addresses.stream()
                .filter(held -> held.device().equals(device))
                .map(Held::prefix)
                .toList();
    }

    List<String> holdersOf(InetAddress ip) {
        return addresses.stream()
                .filter(held -> held.prefix().address().equals(ip))
                .map(Held::device)
                .toList();
    }

    /** Returns the routes that the kernel would choose among: the longest prefix, then the lowest metric. */
    List<IpRoute> bestRoutesTo(InetAddress ip) {
        Comparator<IpRoute> preference = Comparator.comparingInt(
                        (IpRoute route) -> -route.destination().length())
                .thenComparingLong(IpRoute::metric);
        // A device's own subnet counts even where its route sits in a table that the host does not show.
        Stream<IpRoute> subnets =
                addresses.stream().map(held -> new IpRoute(held.device(), held.prefix(), false, Long.MAX_VALUE));
        List<IpRoute> matching = Stream.concat(routes.stream(), subnets)
                .filter(route -> route.destination().contains(ip))
                .sorted(preference)
                .toList();
        return matching.stream()
                .takeWhile(route -> preference.compare(route, matching.get(0)) == 0)
                .toList();
    }
}
