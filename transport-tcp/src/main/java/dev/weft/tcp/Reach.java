package dev.weft.tcp;

import static dev.weft.spi.Reachability.plausible;
import static dev.weft.spi.Reachability.unreachable;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Reachability;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Judges a path from one interface to one IP address, by the description alone. */
final class Reach {
    private final InterfaceDescription local;
    private final String device;
    private final Topology host;
    private final InetAddress remote;
    private final String target;

    private Reach(InterfaceDescription local, InetAddress remote) {
        this.local = local;
        this.device = local.device();
        this.host = Topology.of(local);
        this.remote = remote;
        this.target = Addresses.text(remote);
    }

    static Reachability judge(InterfaceDescription local, InetAddress remote, Locality locality) {
        return new Reach(local, remote).judge(locality);
    }

    /** Judges an address from a URI, which means this host if this host holds it. */
    static Reachability judgeNamed(InterfaceDescription local, InetAddress remote) {
        Reach reach = new Reach(local, remote);
        boolean isOwn =
                remote.isLoopbackAddress() || !reach.host.holdersOf(remote).isEmpty();
        return reach.judge(isOwn ? Locality.SAME_NAMESPACE : Locality.REMOTE);
    }

    private Reachability judge(Locality locality) {
        if (remote.isAnyLocalAddress() || remote.isMulticastAddress()) {
            return unreachable("bad-address", target + " is not the address of one host", "");
        }
        if (remote.isLoopbackAddress()) {
            return toLoopback(locality);
        }
        List<String> holders = host.holdersOf(remote);
        if (locality == Locality.SAME_NAMESPACE && !holders.isEmpty()) {
            return holders.contains(device)
                    ? plausible("both nodes share " + device + ", which holds " + target)
                    : unreachable("other-interface", target + " belongs to " + holders.get(0) + " on this host", "");
        }
        if (local.medium() == Medium.LOOPBACK) {
            return unreachable("loopback", "loopback reaches only loopback addresses", "");
        }
        if (Addresses.needsZone(remote) ? holders.contains(device) : !holders.isEmpty()) {
            return unreachable(
                    "duplicate-address",
                    "both hosts hold " + target + " (here on " + holders.get(0) + "), so it would lead back here",
                    "if the hosts share no other network, give one of them another address");
        }
        if (!hasFamily()) {
            return wrongFamily();
        }
        return Addresses.needsZone(remote) ? toLinkLocal() : byRoute();
    }

    private Reachability toLoopback(Locality locality) {
        if (locality != Locality.SAME_NAMESPACE) {
            return unreachable(
                    "loopback",
                    target + " is the loopback address of another "
                            + (locality == Locality.REMOTE ? "host" : "network namespace"),
                    "let the peer listen on an address that this host can reach, or on 0.0.0.0");
        }
        if (local.medium() != Medium.LOOPBACK) {
            return unreachable("loopback", "only loopback reaches a loopback address", "");
        }
        return hasFamily() ? plausible("both nodes share one host and network namespace") : wrongFamily();
    }

    /** A link-local IPv6 address, which nearly every device has, is a source only for its own kind. */
    private boolean hasFamily() {
        return host.addressesOf(device).stream()
                        .map(IpPrefix::address)
                        .anyMatch(own -> Addresses.family(own).equals(Addresses.family(remote))
                                && (!Addresses.needsZone(own) || Addresses.needsZone(remote)))
                || host.bestRoutesTo(remote).stream().anyMatch(this::borrowsSource);
    }

    /** An unnumbered link takes its source address from another device. */
    private boolean borrowsSource(IpRoute route) {
        return route.device().equals(device)
                && host.addresses().stream()
                        .map(held -> held.prefix().address())
                        .anyMatch(own -> Addresses.family(own).equals(Addresses.family(remote))
                                && !own.isLoopbackAddress()
                                && !Addresses.needsZone(own));
    }

    private Reachability wrongFamily() {
        String held = local.addresses().stream()
                .map(address -> Addresses.decode(address).getAddress())
                .map(own -> (Addresses.needsZone(own) ? "link-local " : "") + Addresses.family(own))
                .distinct()
                .collect(Collectors.joining(" and "));
        return unreachable(
                "address-family",
                device + " has " + (held.isEmpty() ? "no address" : "only " + held) + ", and " + target + " is "
                        + Addresses.family(remote),
                "give both hosts an address of the same family");
    }

    /**
     * Nothing says which link the peer is on, so this is a last resort: a host of containers may have a hundred devices
     * with only such an address, and each pair of them would be a black hole.
     */
    private Reachability toLinkLocal() {
        if (host.addressesOf(device).stream().allMatch(own -> Addresses.needsZone(own.address()))
                && host.routes().stream()
                        .noneMatch(route -> route.destination().length() == 0
                                && !route.device().equals(device))) {
            return plausible("both ends have only link-local addresses, and may share a link");
        }
        return unreachable(
                "link-local",
                target + " is link-local IPv6, and nothing says that it is on the link of " + device,
                "give the peer an address in a subnet of " + device + ", or connect to tcp://[" + target + "%" + device
                        + "]:PORT");
    }

    private Reachability byRoute() {
        List<IpRoute> best = host.bestRoutesTo(remote);
        Optional<IpRoute> own =
                best.stream().filter(route -> route.device().equals(device)).findFirst();
        if (own.isPresent()) {
            return along(own.get());
        }
        if (!best.isEmpty()) {
            return unreachable(
                    "other-interface",
                    "the route to " + target + " leaves from " + best.get(0).device() + ", not " + device,
                    "");
        }
        if (host.routes().isEmpty()) {
            return plausible("this host does not show its routes");
        }
        return unreachable(
                "no-route",
                "this host has no route to " + target,
                "add a route, or give both hosts an address in one subnet");
    }

    private Reachability along(IpRoute route) {
        if (!route.viaGateway()) {
            return plausible(target + " is on the network of " + device);
        }
        if (remote.isLinkLocalAddress()) {
            return unreachable(
                    "link-local",
                    target + " is link-local, and no router forwards to it",
                    "give both hosts an address in one subnet");
        }
        return plausible(
                route.destination().length() == 0
                        ? "the default route leads to " + target
                        : "the route to " + Addresses.text(route.destination()) + " leads to " + target);
    }
}
