package dev.weft.tcp;

import dev.weft.spi.Address;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.PeerText;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The binary and readable forms of addresses. The bytes are a version, a port, and 4 or 16 bytes of IP address. */
final class Addresses {
    private static final byte VERSION = 1;
    private static final int HEADER_BYTES = 3;
    private static final Pattern ZERO_GROUPS = Pattern.compile("(^|:)0(:0)+(:|$)");

    private Addresses() {}

    static Address encode(String device, InetAddress ip, int port) {
        byte[] raw = ip.getAddress();
        return new Address(
                device,
                ByteBuffer.allocate(HEADER_BYTES + raw.length)
                        .put(VERSION)
                        .putShort((short) port)
                        .put(raw)
                        .array());
    }

    static InetSocketAddress decode(Address address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.bytes());
        if (bytes.remaining() < HEADER_BYTES || bytes.get() != VERSION) {
            throw new IllegalArgumentException("not a tcp address of version " + VERSION);
        }
        int port = Short.toUnsignedInt(bytes.getShort());
        byte[] ip = new byte[bytes.remaining()];
        bytes.get(ip);
        try {
            return new InetSocketAddress(InetAddress.getByAddress(ip), port);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("a tcp address cannot hold an IP address of " + ip.length + " bytes", e);
        }
    }

    /** Returns {@code 10.9.0.1:7000} or {@code [fd00::1]:7000}; the IP address alone if there is no port yet. */
    static String text(InetSocketAddress address) {
        String ip = text(address.getAddress());
        if (address.getPort() == 0) {
            return ip;
        }
        return (address.getAddress() instanceof Inet6Address ? "[" + ip + "]" : ip) + ":" + address.getPort();
    }

    /** Returns the form of RFC 5952, without a zone. */
    static String text(InetAddress ip) {
        if (ip instanceof Inet4Address) {
            return ip.getHostAddress();
        }
        String full = ip.getHostAddress().split("%", -1)[0];
        return ZERO_GROUPS
                .matcher(full)
                .results()
                .max(Comparator.comparingInt(
                        (MatchResult run) -> run.group().replace(":", "").length()))
                .map(run -> full.substring(0, run.start()) + "::" + full.substring(run.end()))
                .orElse(full);
    }

    static String text(IpPrefix prefix) {
        return text(prefix.address()) + "/" + prefix.length();
    }

    /** Reads what {@link #text(IpPrefix)} wrote. */
    static IpPrefix parsePrefix(String text) {
        int slash = text.indexOf('/');
        return new IpPrefix(parseLiteral(text.substring(0, slash)), Integer.parseInt(text.substring(slash + 1)));
    }

    static InetAddress parseLiteral(String ip) {
        try {
            // The JDK never takes text in brackets for a name to look up, and unwraps a mapped IPv4 address.
            return InetAddress.getByName(ip.contains(":") ? "[" + ip + "]" : "[::ffff:" + ip + "]");
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("'" + PeerText.escape(ip) + "' is not an IP address", e);
        }
    }

    static String family(InetAddress ip) {
        return ip instanceof Inet4Address ? "IPv4" : "IPv6";
    }

    static boolean isSameFamily(InetAddress one, InetAddress other) {
        return (one instanceof Inet4Address) == (other instanceof Inet4Address);
    }

    /** Returns whether {@code ip} names one host, to which the routing tables decide the way. */
    static boolean isRoutable(InetAddress ip) {
        return !ip.isAnyLocalAddress() && !ip.isMulticastAddress() && !ip.isLoopbackAddress() && !needsZone(ip);
    }

    /** Returns whether {@code ip} means nothing without an interface. */
    static boolean needsZone(InetAddress ip) {
        return ip instanceof Inet6Address && ip.isLinkLocalAddress();
    }

    /** Returns {@code ip} as a socket needs it on {@code local}. */
    static InetAddress inZoneOf(InterfaceDescription local, InetAddress ip) throws UnknownHostException {
        return needsZone(ip) ? Inet6Address.getByAddress(null, ip.getAddress(), HostProperties.indexOf(local)) : ip;
    }
}
