package dev.weft.tcp;

import dev.weft.spi.IpRoute;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a host's tables show of the ways to one address. They do not show all: the rules are missing, and so are the
 * devices of IPv4's other tables, which table an IPv6 route is in, and every next hop of an IPv4 route but the first.
 */
final class RoutesTo {
    /** The longest prefix, then the lowest metric. */
    private static final Comparator<IpRoute> PREFERENCE = Comparator.comparingInt(
                    (IpRoute route) -> -route.destination().length())
            .thenComparingLong(IpRoute::metric);

    private final boolean isIpv6;
    private final List<IpRoute> best;
    private final List<IpRoute> subnets;
    private final List<IpRoute> ruleRoutes;
    private final Map<String, IpRoute> bestByDevice = new HashMap<>();

    /** @param withSubnets whether a device's subnet counts as a route, for want of the kernel's word */
    RoutesTo(Topology host, InetAddress ip, boolean withSubnets) {
        isIpv6 = ip instanceof Inet6Address;
        subnets = covering(host.subnets(), ip);
        ruleRoutes = covering(host.ruleRoutes(), ip);
        List<IpRoute> all = Stream.concat(
                        covering(host.routes(), ip).stream(), withSubnets ? subnets.stream() : Stream.empty())
                .sorted(PREFERENCE)
                .toList();
        all.forEach(route -> bestByDevice.putIfAbsent(route.device(), route));
        best = all.stream()
                .takeWhile(route -> PREFERENCE.compare(route, all.get(0)) == 0)
                .toList();
    }

    private static List<IpRoute> covering(List<IpRoute> routes, InetAddress ip) {
        return routes.stream().filter(route -> route.destination().contains(ip)).toList();
    }

    /** Returns the routes that the kernel would choose among if there were no rules. */
    List<IpRoute> best() {
        return best;
    }

    boolean isBest(String device) {
        return best.stream().anyMatch(route -> route.device().equals(device));
    }

    Optional<IpRoute> by(String device) {
        return Optional.ofNullable(bestByDevice.get(device));
    }

    /** Returns whether the device has a route that loses to the best by its metric, if at all. */
    boolean isRunnerUp(String device) {
        return by(device)
                .filter(route -> route.destination().length()
                        == best.get(0).destination().length())
                .isPresent();
    }

    boolean isInSubnetOf(String device) {
        return subnets.stream().anyMatch(subnet -> subnet.device().equals(device));
    }

    boolean hasRuleRoute() {
        return !ruleRoutes.isEmpty();
    }

    /** Returns whether a rule's table has a route there other than that of a device's own subnet. */
    boolean hasRuleRouteBeyondSubnets() {
        return ruleRoutes.stream()
                .anyMatch(route -> route.viaGateway()
                        || subnets.stream()
                                .noneMatch(subnet -> subnet.destination().length()
                                        == route.destination().length()));
    }

    /** Returns whether a rule could send packets by that device, whatever the best route says. */
    boolean mayRuleLeadTo(String device) {
        return isIpv6 ? bestByDevice.containsKey(device) : hasRuleRoute();
    }
}
