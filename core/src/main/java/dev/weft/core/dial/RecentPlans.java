package dev.weft.core.dial;

import dev.weft.NodeAddress;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Plan;
import dev.weft.core.plugin.Inventory;
import dev.weft.core.session.NodeContext;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a worker has worked out for its last peers from one reading of the host. With it, another connect needs no helper
 * thread, and takes no longer on a host with many devices. Worker's thread only.
 */
final class RecentPlans {
    private static final int PEERS = 64;

    private final Map<String, Destination> destinations = new LinkedHashMap<>();
    private final Map<String, Planned> plans = new LinkedHashMap<>();
    private @Nullable Inventory basis;

    /** All that a plan follows from, but for the reading. */
    private record Premises(
            NodeAddress wanted,
            NodeAddress answering,
            Map<String, String> notOffered,
            Candidate firstLink,
            String objection,
            Optional<RoutePin> pin) {}

    private record Planned(Premises premises, Plan plan) {}

    /** Returns what {@code peer} resolved to, if the reading behind that is still the node's current one. */
    Optional<Destination> destination(NodeContext node, String peer) {
        return Optional.ofNullable(destinations.get(peer))
                .filter(known -> node.transports().cached(known.scheme()).equals(Optional.of(known.inventory())));
    }

    void remember(String peer, Destination resolved) {
        rebase(resolved.inventory());
        if (resolved.isLasting()) {
            put(destinations, peer, resolved);
        }
    }

    /** Returns the paths to the worker that the peer has named for a new connection. */
    Plan plan(NodeContext node, Destination destination, KnownPeer known) {
        rebase(destination.inventory());
        NodeAddress answering = known.welcome().address();
        NodeAddress wanted = known.welcome().suggestion().orElse(answering);
        Premises premises = new Premises(
                wanted,
                answering,
                known.welcome().notOffered(),
                known.firstLink(),
                known.firstLinkObjection(),
                known.pin());
        Planned planned = plans.get(destination.text());
        if (planned == null || !planned.premises().equals(premises)) {
            planned = new Planned(premises, known.plan(node, destination.local(), wanted));
            put(plans, destination.text(), planned);
        }
        return planned.plan();
    }

    private void rebase(Inventory inventory) {
        if (!inventory.equals(basis)) {
            destinations.clear();
            plans.clear();
            basis = inventory;
        }
    }

    private static <T> void put(Map<String, T> recent, String peer, T value) {
        recent.put(peer, value);
        if (recent.size() > PEERS) {
            recent.remove(recent.keySet().iterator().next());
        }
    }
}
