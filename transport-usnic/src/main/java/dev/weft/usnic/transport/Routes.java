package dev.weft.usnic.transport;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.Locality;
import dev.weft.spi.PeerText;
import dev.weft.spi.Reachability;
import dev.weft.usnic.fabric.Structs;
import java.net.InetAddress;
import java.util.Arrays;

/** Judges paths from what an interface's description says of its subnet and its routes. */
final class Routes {
    static final String SUBNET = "subnet";
    static final String ROUTES = "routes";

    private Routes() {}

    static Reachability judge(InterfaceDescription local, UsnicAddress remote, Locality locality) {
        if (!local.isUsable()) {
            return Reachability.unreachable("unusable", local.device() + " is unusable: " + local.reason(), "");
        }
        UsnicAddress own = UsnicAddress.of(local);
        String peer = remote.ip().getHostAddress();
        if (remote.protocol() != 0 && remote.protocol() != own.protocol()) {
            return Reachability.unreachable(
                    "protocol-mismatch",
                    "the two ends' libfabric providers speak different protocols",
                    "give usnic.provider the same value on both");
        }
        boolean loopback = own.ip().isLoopbackAddress();
        if (loopback != remote.ip().isLoopbackAddress() || (loopback && locality != Locality.SAME_NAMESPACE)) {
            return Reachability.unreachable(
                    "loopback", "loopback reaches only loopback, in the same network namespace", "");
        }
        if (own.ip().equals(remote.ip()) && locality != Locality.SAME_NAMESPACE) {
            return Reachability.unreachable(
                    "same-address", "both ends have the address " + peer, "give each device an address of its own");
        }
        if (isOnLink(local, remote.ip())) {
            return Reachability.plausible(peer + " is in the subnet of " + local.device());
        }
        if (anyContains(local, ROUTES, remote.ip())) {
            return Reachability.plausible(local.device() + " has a route to " + peer);
        }
        return Reachability.unreachable(
                "no-route",
                peer + " is outside the subnet of " + local.device() + ", "
                        + local.properties().get(SUBNET) + ", and no route to it leaves by " + local.wire(),
                "put both devices in one subnet, or add a route that leaves by " + local.wire());
    }

    static boolean isOnLink(InterfaceDescription local, InetAddress remote) {
        return anyContains(local, SUBNET, remote);
    }

    private static boolean anyContains(InterfaceDescription local, String property, InetAddress remote) {
        return Arrays.stream(local.properties().getOrDefault(property, "").split(","))
                .anyMatch(prefix -> !prefix.isEmpty() && parse(prefix).contains(remote));
    }

    /** The text may come from a file, and must never cause a name look-up. */
    private static IpPrefix parse(String prefix) {
        String[] numbers = prefix.split("[./]", -1);
        if (numbers.length != 5) {
            throw new IllegalArgumentException("not an IPv4 prefix: " + PeerText.escape(prefix));
        }
        byte[] address = new byte[4];
        for (int i = 0; i < address.length; i++) {
            address[i] = (byte) Integer.parseInt(numbers[i]);
        }
        return new IpPrefix(Structs.ipv4(address), Integer.parseInt(numbers[4]));
    }
}
