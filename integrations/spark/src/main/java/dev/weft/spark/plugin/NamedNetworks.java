package dev.weft.spark.plugin;

import dev.weft.NodeDescription;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.TransportProvider;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;

/** Finds this host's addresses on the networks that the setting {@code interfaces} names. */
final class NamedNetworks {
    private NamedNetworks() {}

    /**
     * Returns them as a URI has them. A device that is named by an address or a range gives only what lies in that.
     *
     * @param node has applied the setting, and so has checked its {@code entries}
     */
    static List<String> hosts(NodeDescription node, TransportProvider tcp, List<String> entries) {
        List<IpPrefix> ranges = entries.stream()
                .map(entry -> entry.replaceAll("\\?$", ""))
                .filter(entry -> entry.matches("(\\d+(\\.\\d+){3}|[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,})(/\\d+)?"))
                .map(NamedNetworks::range)
                .toList();
        List<String> hosts = new ArrayList<>();
        node.transports().stream()
                .filter(transport -> transport.name().equals(tcp.name()))
                .flatMap(transport -> transport.interfaces().stream())
                .filter(InterfaceDescription::isUsable)
                .forEach(device -> {
                    List<InetAddress> all = device.addresses().stream()
                            .map(address -> literal(tcp.format(address)))
                            .toList();
                    List<InetAddress> inRange = all.stream()
                            .filter(ip -> ranges.stream().anyMatch(range -> range.contains(ip)))
                            .toList();
                    (inRange.isEmpty() ? all : inRange).forEach(ip -> hosts.add(host(ip, device)));
                });
        return hosts;
    }

    private static String host(InetAddress ip, InterfaceDescription device) {
        boolean needsZone = ip instanceof Inet6Address && ip.isLinkLocalAddress();
        return ip.getHostAddress() + (needsZone ? "%" + device.device() : "");
    }

    private static IpPrefix range(String text) {
        String[] parts = text.split("/", 2);
        InetAddress ip = literal(parts[0]);
        return new IpPrefix(ip, parts.length > 1 ? Integer.parseInt(parts[1]) : ip.getAddress().length * Byte.SIZE);
    }

    private static InetAddress literal(String ip) {
        try {
            // The JDK never looks up what stands in brackets, and unwraps a mapped IPv4 address.
            return InetAddress.getByName(ip.contains(":") ? "[" + ip + "]" : "[::ffff:" + ip + "]");
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("'" + ip + "' is not an IP address", e);
        }
    }
}
