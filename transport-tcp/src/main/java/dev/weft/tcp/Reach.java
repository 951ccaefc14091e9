package dev.weft.tcp;

import static dev.weft.spi.Reachability.lastResort;
import static dev.weft.spi.Reachability.plausible;
import static dev.weft.spi.Reachability.unreachable;

import dev.weft.spi.DeviceKind;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.PathFinder.Verdict;
import dev.weft.spi.Reachability;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Judges the paths to one IP address. It settles those that need no route, and leaves the rest to {@link Sources}. */
final class Reach {
    /** The most interfaces that are tried on chance, or that say why they do not lead to an address. */
    static final int FEW = 8;

    private final TcpPathFinder finder;
    private final Topology host;
    private final InetAddress remote;
    private final String target;
    private final Locality locality;
    private final List<String> holders;
    private final @Nullable Sources sources;
    private final List<Verdict> ways;

    private Reach(TcpPathFinder finder, InetSocketAddress to, Locality locality, boolean isNamed) {
        this.finder = finder;
        this.host = finder.host();
        this.remote = to.getAddress();
        this.target = Addresses.text(remote);
        this.locality = locality;
        this.holders = holdersOf(host, to);
        this.sources = Addresses.isRoutable(remote) && holders.isEmpty() ? new Sources(finder, to, isNamed) : null;
        this.ways = sources != null ? sources.ways() : waysWithoutRoute();
    }

    /** Judges an address that a peer offers. */
    static Reach offered(TcpPathFinder finder, InetSocketAddress remote, Locality locality) {
        return new Reach(finder, remote, locality, false);
    }

    /** Judges an address from a URI, which means this host if this host holds it. */
    static Reach named(TcpPathFinder finder, InetSocketAddress remote) {
        boolean isOwn = remote.getAddress().isLoopbackAddress()
                || !holdersOf(finder.host(), remote).isEmpty();
        return new Reach(finder, remote, isOwn ? Locality.SAME_NAMESPACE : Locality.REMOTE, true);
    }

    /** An address in another VRF is not this process's: the kernel will not send from it, nor deliver to it. */
    private static List<String> holdersOf(Topology host, InetSocketAddress to) {
        InetAddress ip = to.getAddress();
        List<String> holders = host.holdersOf(ip);
        boolean isForeign = !holders.isEmpty()
                && Addresses.isRoutable(ip)
                && host.ask(ip, to).filter(answer -> answer.source().isEmpty()).isPresent();
        return isForeign ? List.of() : holders;
    }

    /** Returns the plausible paths, the kernel's own choice first. */
    List<Verdict> ways() {
        return ways;
    }

    /** Returns {@link #ways}, and then why the likeliest of the other interfaces do not lead there. */
    List<Verdict> verdicts() {
        List<Verdict> all = new ArrayList<>(ways);
        List<InterfaceDescription> likeliest = finder.offering().isEmpty() ? finder.usable() : finder.offering();
        likeliest.stream()
                .limit(FEW)
                .filter(local -> wayFrom(local).isEmpty())
                .forEach(local -> all.add(new Verdict(local, refusal(local))));
        return List.copyOf(all);
    }

    Reachability from(InterfaceDescription local) {
        return wayFrom(local).map(Verdict::reachability).orElseGet(() -> refusal(local));
    }

    /** Returns what the host's own routes say against a path, once a dial on it has failed. */
    Optional<Reachability> objectionTo(InterfaceDescription local) {
        Reachability verdict = from(local);
        if (sources != null && sources.isRefused() && verdict.evidence() == Reachability.Evidence.NONE) {
            return Optional.of(refusal(local));
        }
        return Optional.of(verdict).filter(judged -> !judged.isPlausible());
    }

    private Optional<Verdict> wayFrom(InterfaceDescription local) {
        return ways.stream()
                .filter(way -> way.local().device().equals(local.device()))
                .findFirst();
    }

    private List<Verdict> waysWithoutRoute() {
        if (remote.isLoopbackAddress()) {
            return finder.loopbacks().stream()
                    .filter(local -> locality == Locality.SAME_NAMESPACE && hasFamily(local))
                    .map(local -> new Verdict(local, plausible("both nodes share one host and network namespace")))
                    .toList();
        }
        if (isShared()) {
            return holders.stream()
                    .flatMap(device -> finder.usable(device).stream())
                    .limit(1)
                    .map(local -> new Verdict(
                            local, plausible("both nodes share " + local.device() + ", which holds " + target)))
                    .toList();
        }
        if (!Addresses.needsZone(remote)) {
            return List.of();
        }
        return finder.offering().stream()
                .filter(this::mayShareLink)
                .limit(FEW)
                .map(local -> new Verdict(
                        local, lastResort("both ends have only link-local addresses, and may share a link")))
                .toList();
    }

    private boolean isShared() {
        return locality == Locality.SAME_NAMESPACE && !holders.isEmpty();
    }

    /** Nothing says which link the peer is on. On a host with a network, a bare virtual device leads to a guest. */
    private boolean mayShareLink(InterfaceDescription local) {
        return !holders.contains(local.device())
                && host.addressesOf(local.device()).stream().allMatch(own -> Addresses.needsZone(own.address()))
                && (local.kind() == DeviceKind.PHYSICAL
                        || host.routes().stream()
                                .noneMatch(route -> route.destination().length() == 0
                                        && !route.device().equals(local.device())));
    }

    private Reachability refusal(InterfaceDescription local) {
        if (remote.isAnyLocalAddress() || remote.isMulticastAddress()) {
            return unreachable("bad-address", target + " is not the address of one host", "");
        }
        if (remote.isLoopbackAddress()) {
            return loopbackRefusal(local);
        }
        if (isShared()) {
            return unreachable("other-interface", target + " belongs to " + holders.get(0) + " on this host", "");
        }
        if (local.medium() == Medium.LOOPBACK && !hasFamily(local)) {
            return unreachable("loopback", "loopback reaches only loopback addresses", "");
        }
        if (Addresses.needsZone(remote) ? holders.contains(local.device()) : !holders.isEmpty()) {
            return unreachable(
                    "duplicate-address",
                    "both hosts hold " + target + " (here on " + holders.get(0) + "), so it would lead back here",
                    "if the hosts share no other network, give one of them another address");
        }
        if (!hasFamily(local)) {
            return wrongFamily(local);
        }
        if (sources != null) {
            return sources.refusal(local.device());
        }
        return unreachable(
                "link-local",
                target + " is link-local IPv6, and nothing says that it is on the link of " + local.device(),
                "give the peer an address in a subnet of " + local.device() + ", or connect to tcp://[" + target + "%"
                        + local.device() + "]:PORT");
    }

    private Reachability loopbackRefusal(InterfaceDescription local) {
        if (locality != Locality.SAME_NAMESPACE) {
            return unreachable(
                    "loopback",
                    target + " is the loopback address of another "
                            + (locality == Locality.REMOTE ? "host" : "network namespace"),
                    "let the peer listen on an address that this host can reach, or on 0.0.0.0");
        }
        return local.medium() == Medium.LOOPBACK
                ? wrongFamily(local)
                : unreachable("loopback", "only loopback reaches a loopback address", "");
    }

    /** A loopback or a link-local IPv6 address is a source only for its own kind. */
    private boolean hasFamily(InterfaceDescription local) {
        return host.addressesOf(local.device()).stream()
                .map(IpPrefix::address)
                .anyMatch(own -> Addresses.isSameFamily(own, remote)
                        && own.isLoopbackAddress() == remote.isLoopbackAddress()
                        && (!Addresses.needsZone(own) || Addresses.needsZone(remote)));
    }

    private Reachability wrongFamily(InterfaceDescription local) {
        List<InetAddress> all =
                host.addressesOf(local.device()).stream().map(IpPrefix::address).toList();
        boolean hasNoOther = all.stream().allMatch(Addresses::needsZone);
        String held = all.stream()
                .filter(own -> hasNoOther || !Addresses.needsZone(own))
                .map(own -> (hasNoOther ? "link-local " : "") + Addresses.family(own))
                .distinct()
                .collect(Collectors.joining(" and "));
        return unreachable(
                "address-family",
                local.device() + " has " + (held.isEmpty() ? "no address" : "only " + held) + ", and " + target + " is "
                        + Addresses.family(remote),
                "give both hosts an address of the same family");
    }
}
