package dev.weft.core.dial;

import dev.weft.ErrorCode;
import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Offer;
import dev.weft.core.path.Plan;
import dev.weft.core.path.Planner;
import dev.weft.core.path.Uris;
import dev.weft.core.plugin.Transports;
import dev.weft.core.session.NodeContext;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.PeerText;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportException;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What an application asked to connect to, and the first links that lead there.
 *
 * @param text how errors name it
 * @param scheme the URI's scheme; empty for a node address
 * @param address the node address, if that was given
 * @param local this node, as described since the application asked
 * @param firstLinks the paths on which the peer can be asked for its addresses
 */
record Destination(String text, String scheme, Optional<NodeAddress> address, NodeDescription local, Plan firstLinks) {
    /**
     * Reads the host and looks up names, so it may block. A malformed {@code peer} throws {@link WeftException}.
     *
     * @param askedNanos the {@link System#nanoTime} of the application's call, which the reading must follow
     */
    static Destination resolve(NodeContext node, String peer, long askedNanos) {
        Transports transports = node.transports();
        if (!peer.strip().startsWith(NodeAddress.PREFIX)) {
            return resolve(transports, Uris.parse(peer), askedNanos);
        }
        NodeAddress address = NodeAddress.parse(peer);
        int size = address.toBytes().length;
        if (size > node.limits().maxAddressSize()) {
            throw new WeftException(
                    ErrorCode.BAD_ADDRESS,
                    "bad node address: it has " + size + " bytes, but max-address-size is "
                            + node.limits().maxAddressSize());
        }
        NodeDescription local = transports.describe("", askedNanos);
        Plan plan = new Planner(transports::provider, local, Offer.of(address, Map.of())).plan();
        return new Destination("node " + address.nodeId(), "", Optional.of(address), local, plan);
    }

    private static Destination resolve(Transports transports, URI uri, long askedNanos) {
        String scheme = uri.getScheme();
        List<Candidate> candidates = List.of();
        List<PathReport> rejected = List.of();
        try {
            Transport transport = transports.transport(scheme);
            TransportProvider provider = transports.provider(scheme).orElseThrow();
            candidates = transport.resolve(uri, transports.interfaces(scheme, askedNanos)).stream()
                    .map(target -> Planner.direct(provider, target))
                    .toList();
            if (candidates.isEmpty()) {
                throw new TransportException("no usable interface leads there", "see weft info");
            }
        } catch (IllegalArgumentException e) {
            throw Uris.bad(uri.toString(), Channel.describe(e));
        } catch (IOException e) {
            TransportException explained =
                    e instanceof TransportException known ? known : new TransportException(Channel.describe(e), "");
            rejected = List.of(new PathReport(
                    scheme,
                    "-",
                    uri.toString(),
                    PathReport.Verdict.UNREACHABLE,
                    "unresolved",
                    PeerText.escape(explained.reason()),
                    PeerText.escape(explained.remedy()),
                    false));
        }
        return new Destination(
                uri.toString(),
                scheme,
                Optional.empty(),
                transports.describe(scheme, askedNanos),
                new Plan(candidates, rejected, false));
    }

    /** Objects to a first link on which another node answers than the node address names. */
    Optional<PathReport> objection(Candidate candidate, Welcome welcome) {
        return address.flatMap(expected -> KnownPeer.otherNode(candidate, welcome, expected.nodeId()));
    }
}
