package dev.weft.core.dial;

import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.Peer;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Offer;
import dev.weft.core.path.Plan;
import dev.weft.core.path.Planner;
import dev.weft.core.session.NodeContext;
import dev.weft.core.tls.Identity;
import dev.weft.core.wire.Welcome;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * A peer that has answered once, and the ways to it.
 *
 * @param welcome its answer
 * @param firstLink the path on which it answered, which may lead through a port mapping that it cannot know of
 * @param firstLinkObjection why the peer does not let that path carry messages; empty if it does
 * @param pin what keeps connections on that path, if anything does
 */
record KnownPeer(Peer peer, Welcome welcome, Candidate firstLink, String firstLinkObjection, Optional<RoutePin> pin) {
    static KnownPeer of(NodeContext node, Destination destination, Attempt first) {
        return new KnownPeer(
                first.peer(),
                first.welcome(),
                first.candidate(),
                first.welcome().objection(),
                RoutePin.of(node, destination, first));
    }

    static Optional<PathReport> otherNode(Candidate candidate, Welcome answer, UUID expected) {
        UUID found = answer.terms().nodeId();
        return found.equals(expected)
                ? Optional.empty()
                : Optional.of(candidate.unreachable(
                        Attempt.OTHER_NODE,
                        "node " + found + " answers there instead of node " + expected
                                + ", so the peer has restarted or the address is another host's",
                        "connect again, with the peer's current address"));
    }

    /** Ranks the paths to the worker at {@code address}; the first link wins ties unless it leads to another worker. */
    Plan plan(NodeContext node, NodeDescription local, NodeAddress address) {
        Plan all = allPaths(node, local, address);
        return pin.map(route -> route.restrict(all)).orElse(all);
    }

    private Plan allPaths(NodeContext node, NodeDescription local, NodeAddress address) {
        Planner planner = new Planner(node.transports()::provider, local, Offer.of(address, welcome.notOffered()));
        if (!firstLinkObjection.isEmpty()) {
            Plan plan = planner.plan();
            return new Plan(
                    plan.candidates(), plan.after(List.of(notCarrying(firstLink, firstLinkObjection))), plan.ordered());
        }
        return planner.include(firstLink, address.equals(welcome.address())).plan();
    }

    /** Objects unless this very peer answered, on a link that may carry messages. */
    Optional<PathReport> objection(Candidate candidate, Welcome answer, Peer answering) {
        return otherNode(candidate, answer, peer.nodeId()).or(() -> {
            if (!Identity.continues(peer, answering)) {
                return Optional.of(candidate.unreachable(
                        "other-identity",
                        Identity.difference(peer, answering),
                        "connect again, and keep the subject and names when renewing"));
            }
            return answer.objection().isEmpty()
                    ? Optional.empty()
                    : Optional.of(notCarrying(candidate, answer.objection()));
        });
    }

    private static PathReport notCarrying(Candidate candidate, String objection) {
        return candidate.unreachable(
                "excluded-by-peer",
                "on the peer: " + objection,
                "see transports and interfaces in the peer's settings");
    }
}
