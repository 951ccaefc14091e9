package dev.weft.tcp;

import static dev.weft.spi.Reachability.lastResort;
import static dev.weft.spi.Reachability.plausible;
import static dev.weft.spi.Reachability.routed;
import static dev.weft.spi.Reachability.unreachable;

import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.IpRoute;
import dev.weft.spi.KernelRoute;
import dev.weft.spi.Medium;
import dev.weft.spi.PathFinder.Verdict;
import dev.weft.spi.Reachability;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the interfaces from which a routed address can be dialled.
 *
 * <p>The <i>usual</i> one is what a plain socket gets. Any other is dialled with its source address bound, so that
 * rules can tell it apart. The kernel says whether it would send from an address, but not by which device, and with a
 * default route it sends from all of them. So the tables must say which of those are paths in their own right.
 */
final class Sources {
    /** The property that names the address to bind. */
    static final String SOURCE = "source";

    private static final int QUESTIONS_UNDER_RULES = 64;
    private static final int QUESTIONS_PER_DEVICE = 16;
    private static final int LINK_LOCAL_PREFIX = 16;

    private final TcpPathFinder finder;
    private final Topology host;
    private final InetSocketAddress to;
    private final InetAddress remote;
    private final String target;
    private final boolean isNamed;
    /** The answer for a socket that is not bound. */
    private final Optional<KernelRoute> kernel;

    private final RoutesTo routes;
    private final Optional<String> usual;
    /** The usual interface, unless it is unusable or the settings leave it out. */
    private final Optional<Verdict> usualWay;

    private final Map<String, String> refusals = new HashMap<>();
    private int questionsLeft;

    /** @param isNamed whether the address is a URI's, for which the settings' choice of interfaces is not known */
    Sources(TcpPathFinder finder, InetSocketAddress to, boolean isNamed) {
        this.finder = finder;
        this.host = finder.host();
        this.to = to;
        this.remote = to.getAddress();
        this.target = Addresses.text(remote);
        this.isNamed = isNamed;
        this.kernel = host.ask(null, to);
        this.routes = new RoutesTo(host, remote, kernel.isEmpty());
        this.usual = kernel.isPresent() ? kernel.get().source().flatMap(this::deviceSendingFrom) : deviceByTables();
        this.usualWay = usual.flatMap(finder::usable).map(local -> new Verdict(local, judgeUsual(local)));
        this.questionsLeft = routes.hasRuleRoute() ? QUESTIONS_UNDER_RULES : Reach.FEW;
    }

    /** Returns the plausible paths, the usual one first. Call it once. */
    List<Verdict> ways() {
        if (needsRouterToLinkLocal()) {
            return List.of();
        }
        List<Verdict> ways = new ArrayList<>(usualWay.stream().toList());
        if (isNamed && mayBeProtected()) {
            return List.copyOf(ways);
        }
        List<Verdict> others = finder.offering().stream()
                .filter(local -> !usual.equals(Optional.of(local.device()))
                        && !sourcesOn(local.device()).isEmpty())
                .flatMap(local -> judgeOther(local).map(verdict -> new Verdict(local, verdict)).stream())
                .sorted(Comparator.comparing((Verdict way) -> way.reachability().evidence())
                        .thenComparing(way -> !routes.isInSubnetOf(way.local().device())))
                .toList();
        for (Verdict other : others) {
            if (ways.size() <= Reach.FEW) {
                bound(other).ifPresent(ways::add);
            }
        }
        // The kernel was asked about UDP.
        if (ways.isEmpty()
                && isRefused()
                && (routes.hasRuleRoute() || !routes.best().isEmpty())) {
            others.stream()
                    .map(Verdict::local)
                    .min(Comparator.comparing(local -> !routes.isBest(local.device())))
                    .ifPresent(local ->
                            ways.add(new Verdict(local, lastResort("a rule for TCP alone may lead to " + target))));
        }
        return List.copyOf(ways);
    }

    /** Says why a device with an address of the right family is not among {@link #ways}. */
    Reachability refusal(String device) {
        if (needsRouterToLinkLocal()) {
            return unreachable(
                    "link-local",
                    target + " is link-local, and no router forwards to it",
                    "give both hosts an address in one subnet");
        }
        String words =
                refusals.getOrDefault(device, kernel.map(KernelRoute::refusal).orElse(""));
        if (words.isEmpty() && usual.isPresent()) {
            return unreachable(
                    "other-interface",
                    "the route to " + target + " leaves from " + usual.get() + ", not " + device,
                    "");
        }
        return unreachable(
                "no-route",
                "this host has no route to " + target + (words.isEmpty() ? "" : " from " + device + " (" + words + ")"),
                "add a route, or give both hosts an address in one subnet");
    }

    /** Returns whether the kernel will not send from a socket that is not bound. */
    boolean isRefused() {
        return kernel.filter(answer -> answer.source().isEmpty()).isPresent();
    }

    /** A plain socket would enter a tunnel, or use a device that is newer than the description and could be one. */
    private boolean mayBeProtected() {
        return usual.filter(host::isTunnel).isPresent()
                || kernel.flatMap(KernelRoute::source)
                        .filter(source -> host.holdersOf(source).isEmpty())
                        .isPresent();
    }

    private boolean needsRouterToLinkLocal() {
        return remote.isLinkLocalAddress()
                && !routes.hasRuleRoute()
                && !routes.best().isEmpty()
                && routes.best().stream()
                        .allMatch(route ->
                                route.viaGateway() && route.destination().length() < LINK_LOCAL_PREFIX);
    }

    private Optional<String> deviceByTables() {
        return routes.best().stream()
                .map(IpRoute::device)
                .filter(device -> host.hasSourceFor(remote))
                .findFirst();
    }

    /** The source is on the device that packets leave by, unless a route names another or that device has none. */
    private Optional<String> deviceSendingFrom(InetAddress source) {
        List<String> holders = host.holdersOf(source);
        Optional<IpRoute> shown = routes.best().stream().findFirst();
        Optional<String> holder = holders.stream()
                .min(Comparator.comparing((String device) -> !routes.isBest(device))
                        .thenComparing(device -> !routes.isInSubnetOf(device)));
        if (shown.isEmpty() || holder.isEmpty()) {
            return holder.or(() -> shown.map(IpRoute::device));
        }
        String device = shown.get().device();
        if (routes.isBest(holder.get()) || host.isTunnel(holder.get())) {
            return holder;
        }
        // Behind a gateway, the holder may be a next hop that the table does not show.
        boolean isLent = !shown.get().viaGateway()
                || host.isTunnel(device)
                || sourcesOn(device).isEmpty()
                || onlyHoldsAddresses(holder.get());
        return isLoopback(holder.get()) || (isLent && !routes.mayRuleLeadTo(holder.get()))
                ? Optional.of(device)
                : holder;
    }

    private Reachability judgeUsual(InterfaceDescription local) {
        String device = local.device();
        String doubt = kernel.isEmpty() && routes.hasRuleRoute()
                ? ", unless a routing rule overrides that, which a saved description cannot tell"
                : "";
        Optional<IpRoute> route = routes.by(device);
        boolean isDirect = route.map(
                        own -> !own.viaGateway() && own.destination().length() > 0)
                .orElseGet(() -> routes.isInSubnetOf(device));
        if (isDirect && local.medium() != Medium.LOOPBACK) {
            return plausible(target + " is on the network of " + device + doubt);
        }
        return routed(route.map(IpRoute::destination)
                        .map(prefix ->
                                prefix.length() == 0 ? "the default route" : "the route to " + Addresses.text(prefix))
                        .orElse("the kernel's route from " + device)
                + " leads to " + target + doubt);
    }

    /** Returns what speaks for another interface than the usual one, should the kernel send from it. */
    private Optional<Reachability> judgeOther(InterfaceDescription local) {
        String device = local.device();
        boolean isInSubnet = routes.isInSubnetOf(device);
        if (isRefused()) {
            String reason = "a routing rule for " + device + "'s address leads to " + target;
            return Optional.of(isInSubnet ? plausible(reason) : routed(reason));
        }
        boolean isNeeded = usualWay.isEmpty();
        // A tunnel's address on packets that leave by another device would only make them look protected.
        if (local.isTunnel() && !((isNeeded || isNamed) && routes.mayRuleLeadTo(device))) {
            return Optional.empty();
        }
        String mayLead = "a routing rule may lead from " + device + " to " + target + ", which "
                + (kernel.isPresent() ? "only a probe can tell" : "a saved description cannot tell");
        boolean isOverridden =
                routes.isBest(device) && usual.filter(routes::isBest).isEmpty();
        if (isInSubnet && (routes.hasRuleRoute() || isOverridden)) {
            return Optional.of(plausible(mayLead));
        }
        if (routes.hasRuleRouteBeyondSubnets() && sourcesOn(device).stream().anyMatch(this::hasOwnTable)) {
            return Optional.of(routed(mayLead));
        }
        if (usual.isEmpty()) {
            if (!routes.hasRuleRoute() && (kernel.isPresent() || host.routes().isEmpty())) {
                return Optional.of(
                        lastResort("this host does not show its route to " + target + ", so only a probe can tell"));
            }
            return routes.hasRuleRoute() ? Optional.of(lastResort(mayLead)) : Optional.empty();
        }
        boolean isWanted = usualWay.filter(way -> way.reachability().evidence() == Reachability.Evidence.DIRECT)
                .isEmpty();
        if ((isWanted && routes.hasRuleRouteBeyondSubnets()) || (isNeeded && routes.mayRuleLeadTo(device))) {
            return Optional.of(lastResort(mayLead));
        }
        // Only a route without a gateway is sure to have no other next hop.
        boolean isWorthATry = isInSubnet
                || routes.isRunnerUp(device)
                || (isWanted && onlyHoldsAddresses(device))
                || (isNeeded && routes.best().stream().allMatch(IpRoute::viaGateway));
        return isWorthATry
                ? Optional.of(lastResort("packets to " + target + " can have " + device
                        + "'s address, though they may leave from " + usual.get()))
                : Optional.empty();
    }

    /** Returns the way with the first of its interface's addresses that the kernel does not refuse. */
    private Optional<Verdict> bound(Verdict way) {
        String device = way.local().device();
        List<IpPrefix> likeliest = sourcesOn(device).stream()
                .sorted(Comparator.comparing((IpPrefix own) -> !own.contains(remote))
                        .thenComparing(own -> !hasOwnTable(own)))
                .limit(Math.min(questionsLeft, QUESTIONS_PER_DEVICE))
                .toList();
        for (IpPrefix own : likeliest) {
            questionsLeft--;
            String refusal =
                    host.ask(own.address(), to).map(KernelRoute::refusal).orElse("");
            if (refusal.isEmpty()) {
                return Optional.of(new Verdict(
                        way.local().toBuilder()
                                .property(SOURCE, Addresses.text(own.address()))
                                .build(),
                        way.reachability()));
            }
            refusals.put(device, refusal);
        }
        return Optional.empty();
    }

    private List<IpPrefix> sourcesOn(String device) {
        return host.addressesOf(device).stream()
                .filter(own -> Addresses.isRoutable(own.address()) && Addresses.isSameFamily(own.address(), remote))
                .toList();
    }

    /** A table for one source address nearly always has the route to that address's subnet. */
    private boolean hasOwnTable(IpPrefix own) {
        return host.ruleRoutes().stream()
                .anyMatch(route -> !route.viaGateway()
                        && route.destination().length() == own.length()
                        && route.destination().contains(own.address()));
    }

    /** Returns whether no route leaves by the device but those to itself, as with a service address on a dummy. */
    private boolean onlyHoldsAddresses(String device) {
        return isLoopback(device)
                || host.routesBy(device).stream()
                        .allMatch(route -> host.addressesOf(device).contains(route.destination()));
    }

    private boolean isLoopback(String device) {
        return host.addressesOf(device).stream().anyMatch(own -> own.address().isLoopbackAddress());
    }
}
