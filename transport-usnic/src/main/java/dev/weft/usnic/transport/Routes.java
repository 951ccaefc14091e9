package dev.weft.usnic.transport;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.Locality;
import dev.weft.spi.PeerText;
import dev.weft.spi.Reachability;
import dev.weft.usnic.fabric.Structs;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Optional;

/** Judges paths by asking the kernel or, for a saved description, from the subnet and routes that it lists. */
final class Routes {
    static final String SUBNET = "subnet";
    static final String ROUTES = "routes";

    /** The routes that might serve too: those of tables whose devices and rules the kernel does not show. */
    static final String OTHER_ROUTES = "otherRoutes";

    /**
     * Marks an interface of the running host.
     *
     * @param device the index of its network device
     * @param isUsnic whether it can send by that device only
     */
    record Live(int device, boolean isUsnic) {}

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
        if (anyContains(local, SUBNET, remote.ip())) {
            return Reachability.plausible(peer + " is in the subnet of " + local.device());
        }
        return judgeRoute(local, own.ip(), remote.ip());
    }

    private static Reachability judgeRoute(InterfaceDescription local, InetAddress own, InetAddress remote) {
        String peer = remote.getHostAddress();
        String hasRoute = local.device() + " has a route to " + peer;
        Optional<Live> live = local.attachment(Live.class);
        Optional<KernelRoutes.Exit> answer = live.flatMap(unused -> KernelRoutes.ask(own, remote));
        if (answer.isPresent()) {
            KernelRoutes.Exit exit = answer.get();
            boolean isUsnic = live.orElseThrow().isUsnic();
            if (isUsnic ? exit.device() == live.orElseThrow().device() : exit.device() != 0) {
                return exit.viaGateway() ? Reachability.routed(hasRoute) : Reachability.plausible(hasRoute);
            }
            // The provider asks the same question, but a socket's packets may also meet rules about ports.
            if (isUsnic) {
                return noRoute(local, peer);
            }
        } else if (anyContains(local, ROUTES, remote)) {
            return Reachability.routed(hasRoute);
        }
        return anyContains(local, OTHER_ROUTES, remote)
                ? Reachability.lastResort(
                        "only a probe can tell whether a route to " + peer + " serves " + local.device())
                : noRoute(local, peer);
    }

    private static Reachability noRoute(InterfaceDescription local, String peer) {
        return Reachability.unreachable(
                "no-route",
                peer + " is outside the subnet of " + local.device() + ", "
                        + local.properties().get(SUBNET) + ", and no route to it leaves by " + local.wire(),
                "put both devices in one subnet, or add a route that leaves by " + local.wire());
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
