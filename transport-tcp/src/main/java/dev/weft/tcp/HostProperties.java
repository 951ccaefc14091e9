package dev.weft.tcp;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.NetworkDevice;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The properties in which descriptions hold their host's addresses and routes. Each holds its own device's. */
final class HostProperties {
    private static final String INDEX = "index";
    private static final String ADDRESSES = "prefixes";
    private static final String ROUTES = "routes";
    private static final String RULE_ROUTES = "hostRuleRoutes";
    // In files of the first release each usable interface has the whole host's, with a device before each row.
    private static final String HOST_ADDRESSES = "hostAddresses";
    private static final String HOST_ROUTES = "hostRoutes";

    private static final String SEPARATOR = ", ";
    private static final String GATEWAY = "gateway";
    private static final String DIRECT = "direct";

    private HostProperties() {}

    static void write(InterfaceDescription.Builder description, NetworkDevice device, List<IpRoute> routes) {
        description.property(INDEX, Integer.toString(device.index()));
        put(description, ADDRESSES, device.addresses().stream().map(Addresses::text));
        put(description, ROUTES, routes.stream().map(HostProperties::text));
    }

    /** These belong to no device, so any one description may hold them. */
    static void writeRuleRoutes(InterfaceDescription.Builder description, List<IpRoute> routes) {
        put(description, RULE_ROUTES, routes.stream().map(HostProperties::text).distinct());
    }

    private static void put(InterfaceDescription.Builder description, String key, Stream<String> rows) {
        String text = rows.collect(Collectors.joining(SEPARATOR));
        if (!text.isEmpty()) {
            description.property(key, text);
        }
    }

    private static String text(IpRoute route) {
        return Addresses.text(route.destination()) + " " + (route.viaGateway() ? GATEWAY : DIRECT) + " "
                + route.metric();
    }

    static int indexOf(InterfaceDescription local) {
        return Integer.parseInt(local.properties().getOrDefault(INDEX, "0"));
    }

    /** Hands out each address with its device, and each route. Malformed text throws a runtime exception. */
    static void read(
            List<InterfaceDescription> interfaces, BiConsumer<String, IpPrefix> addresses, Consumer<IpRoute> routes) {
        Optional<InterfaceDescription> whole = interfaces.stream()
                .filter(local -> local.properties().containsKey(HOST_ADDRESSES))
                .findFirst();
        if (whole.isPresent()) {
            rows(whole.get(), HOST_ADDRESSES).forEach(row -> addresses.accept(row[0], Addresses.parsePrefix(row[1])));
            rows(whole.get(), HOST_ROUTES).forEach(row -> routes.accept(route(row[0], row, 1)));
            return;
        }
        for (InterfaceDescription local : interfaces) {
            rows(local, ADDRESSES).forEach(row -> addresses.accept(local.device(), Addresses.parsePrefix(row[0])));
            rows(local, ROUTES).forEach(row -> routes.accept(route(local.device(), row, 0)));
            rows(local, RULE_ROUTES).forEach(row -> routes.accept(route("", row, 0)));
        }
    }

    private static IpRoute route(String device, String[] row, int at) {
        return new IpRoute(
                device, Addresses.parsePrefix(row[at]), row[at + 1].equals(GATEWAY), Long.parseLong(row[at + 2]));
    }

    private static Stream<String[]> rows(InterfaceDescription local, String key) {
        String text = local.properties().get(key);
        return text == null || text.isEmpty()
                ? Stream.empty()
                : Arrays.stream(text.split(SEPARATOR, -1)).map(row -> row.split(" ", -1));
    }
}
