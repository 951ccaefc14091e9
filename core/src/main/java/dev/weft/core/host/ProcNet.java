package dev.weft.core.host;

import dev.weft.spi.HostIdentity;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The tables of proc/net. A malformed row throws {@link IllegalArgumentException}, naming its file. */
final class ProcNet {
    private static final Pattern SPACE = Pattern.compile("\\s+");
    private static final long RTF_UP = 0x1;
    private static final long RTF_GATEWAY = 0x2;
    private static final long RTF_REJECT = 0x200;
    private static final long RTF_ANYCAST = 0x10_0000;
    private static final long RTF_CACHE = 0x100_0000;
    private static final long RTF_LOCAL = 0x8000_0000L;

    private final Path folder;

    ProcNet(Path root) {
        folder = root.resolve("proc/net");
    }

    /** Returns the devices of this network namespace, with or without an address. */
    Set<String> deviceNames() {
        return KernelFiles.text(folder.resolve("dev"))
                .lines()
                .filter(line -> line.contains(":"))
                .map(line -> line.substring(0, line.indexOf(':')).strip())
                .collect(Collectors.toSet());
    }

    List<IpRoute> routes() {
        List<IpRoute> routes = routesWithDevices();
        forEachTrieEntry((table, destination, scope, type) -> {
            if (table.equals("Id") && type.equals("UNICAST")) {
                routes.add(new IpRoute("", destination, !scope.equals("link"), 0));
            }
        });
        return List.copyOf(routes);
    }

    /** Returns IPv4's main table, and all of IPv6's. */
    private List<IpRoute> routesWithDevices() {
        List<IpRoute> routes = new ArrayList<>();
        forEachRow("route", row -> {
            if (!row[0].endsWith("Iface") && !row[0].equals("*")) {
                int length = Integer.bitCount(Integer.parseUnsignedInt(row[7], 16));
                long metric = Integer.toUnsignedLong((int) Long.parseLong(row[6]));
                add(routes, row[0], new IpPrefix(ipv4(row[1]), length), row[3], metric);
            }
        });
        forEachRow("ipv6_route", row -> {
            // A route that drops packets may have no device, and so one column less.
            if (row.length != 9) {
                add(routes, row[9], ipv6(row[0], row[1]), row[8], Long.parseLong(row[5], 16));
            }
        });
        return routes;
    }

    private static void add(List<IpRoute> routes, String device, IpPrefix to, String hexFlags, long metric) {
        long flags = Long.parseLong(hexFlags, 16);
        if ((flags & (RTF_UP | RTF_REJECT | RTF_ANYCAST | RTF_CACHE | RTF_LOCAL)) == RTF_UP
                && !to.address().isMulticastAddress()) {
            routes.add(new IpRoute(device, to, (flags & RTF_GATEWAY) != 0, metric));
        }
    }

    /** Returns each device's addresses. The kernel's IPv4 table names no device, so the subnet's route decides. */
    Map<String, List<IpPrefix>> addresses() {
        Map<String, List<IpPrefix>> byDevice = new HashMap<>();
        BiConsumer<String, IpPrefix> add = (device, address) ->
                byDevice.computeIfAbsent(device, unused -> new ArrayList<>()).add(address);
        List<IpRoute> routes = routesWithDevices();
        for (InetAddress address : localIpv4Addresses()) {
            if (address.isLoopbackAddress()) {
                add.accept("lo", new IpPrefix(address, 8));
            } else {
                addByRoute(address, routes, add);
            }
        }
        forEachRow("if_inet6", row -> add.accept(row[5], ipv6(row[0], row[2])));
        return byDevice;
    }

    AddressStates addressStates() {
        AddressStates states = new AddressStates();
        forEachRow("if_inet6", row -> states.put(row[5], ipv6(row[0], row[2]).address(), Integer.parseInt(row[4], 16)));
        return states;
    }

    private static void addByRoute(InetAddress address, List<IpRoute> routes, BiConsumer<String, IpPrefix> add) {
        routes.stream()
                .filter(route -> route.destination().contains(address))
                .min(Comparator.comparing(IpRoute::viaGateway)
                        .thenComparingInt(route -> -route.destination().length())
                        .thenComparingLong(IpRoute::metric))
                .ifPresent(route -> {
                    boolean isSubnet =
                            !route.viaGateway() && route.destination().length() > 0;
                    add.accept(
                            route.device(),
                            new IpPrefix(address, isSubnet ? route.destination().length() : 32));
                });
    }

    private Set<InetAddress> localIpv4Addresses() {
        Set<InetAddress> local = new LinkedHashSet<>();
        forEachTrieEntry((table, destination, scope, type) -> {
            if (destination.length() == 32 && type.equals("LOCAL")) {
                local.add(destination.address());
            }
        });
        return local;
    }

    private interface TrieVisitor {
        /** The table is {@code Main:}, {@code Local:}, or {@code Id} for any other. */
        void visit(String table, IpPrefix destination, String scope, String type);
    }

    /** Under a table's heading, each leaf ({@code |-- 10.9.0.1}) is followed by entries ({@code /32 host LOCAL}). */
    private void forEachTrieEntry(TrieVisitor visitor) {
        String[] table = {""};
        byte[] leaf = new byte[4];
        forEachRow("fib_trie", row -> {
            if (row[0].equals("|--")) {
                String[] parts = row[1].split("\\.", -1);
                for (int i = 0; i < leaf.length; i++) {
                    leaf[i] = (byte) Integer.parseInt(parts[i]);
                }
            } else if (row[0].startsWith("/")) {
                IpPrefix destination = new IpPrefix(address(leaf), Integer.parseInt(row[0].substring(1)));
                visitor.visit(table[0], destination, row[1], row[2]);
            } else if (!row[0].equals("+--")) {
                table[0] = row[0];
            }
        });
    }

    private void forEachRow(String file, Consumer<String[]> action) {
        KernelFiles.text(folder.resolve(file))
                .lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty())
                .forEach(line -> {
                    try {
                        action.accept(SPACE.split(line));
                    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
                        throw new IllegalArgumentException("proc/net/" + file + " has a malformed row: " + line, e);
                    }
                });
    }

    private static InetAddress ipv4(String hex) {
        return address(ByteBuffer.allocate(4)
                .order(ByteOrder.nativeOrder())
                .putInt(Integer.parseUnsignedInt(hex, 16))
                .array());
    }

    private static IpPrefix ipv6(String hex, String hexLength) {
        byte[] bytes = HexFormat.of().parseHex(hex);
        try {
            // This form keeps an IPv4-mapped prefix 128 bits long.
            return new IpPrefix(java.net.Inet6Address.getByAddress(null, bytes, -1), Integer.parseInt(hexLength, 16));
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Returns an address without a name or a scope. */
    static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Returns the identity that proc/ shows, with {@code otherwise} to stand for a missing boot id. */
    HostIdentity identity(Supplier<String> otherwise) {
        String bootId = KernelFiles.text(folder.resolveSibling("sys/kernel/random/boot_id"));
        return new HostIdentity(
                KernelFiles.digest(bootId.isEmpty() ? otherwise.get() : bootId),
                KernelFiles.digest(KernelFiles.linkName(folder.resolveSibling("self/ns/net"))));
    }
}
