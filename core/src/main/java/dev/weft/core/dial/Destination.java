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
import dev.weft.core.plugin.Inventory;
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
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * What an application asked to connect to, and the first links that lead there.
 *
 * @param text how errors name it
 * @param scheme the URI's scheme; empty for a node address
 * @param address the node address, if that was given
 * @param inventory the reading of the host that the rest follows from
 * @param firstLinks the paths on which the peer can be asked for its addresses
 * @param isLasting whether it holds for as long as that reading does, which a name need not
 */
record Destination(
        String text,
        String scheme,
        Optional<NodeAddress> address,
        Inventory inventory,
        Plan firstLinks,
        boolean isLasting) {
    private static final Pattern IP_AND_PORT = Pattern.compile("(\\[.*]|\\d{1,3}(\\.\\d{1,3}){3}):\\d+");

    /**
     * Looks up names, so it may block. A malformed {@code peer} throws {@link WeftException}.
     *
     * @param inventories gives a reading that covers a scheme
     */
    static Destination resolve(NodeContext node, String peer, Function<String, Inventory> inventories) {
        Transports transports = node.transports();
        if (!peer.strip().startsWith(NodeAddress.PREFIX)) {
            return resolve(transports, Uris.parse(peer), inventories);
        }
        NodeAddress address = NodeAddress.parse(peer);
        int size = address.toBytes().length;
        if (size > node.limits().maxAddressSize()) {
            throw new WeftException(
                    ErrorCode.BAD_ADDRESS,
                    "bad node address: it has " + size + " bytes, but max-address-size is "
                            + node.limits().maxAddressSize());
        }
        Inventory inventory = inventories.apply("");
        Plan plan = new Planner(transports::provider, inventory.describe(""), Offer.of(address, Map.of())).plan();
        return new Destination("node " + address.nodeId(), "", Optional.of(address), inventory, plan, true);
    }

    private static Destination resolve(Transports transports, URI uri, Function<String, Inventory> inventories) {
        String scheme = uri.getScheme();
        Inventory inventory = null;
        List<Candidate> candidates = List.of();
        List<PathReport> rejected = List.of();
        try {
            Transport transport = transports.transport(scheme);
            TransportProvider provider = transports.provider(scheme).orElseThrow();
            inventory = inventories.apply(scheme);
            candidates = transport.resolve(uri, inventory.interfaces(scheme)).stream()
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
        boolean isLiteral =
                IP_AND_PORT.matcher(String.valueOf(uri.getRawAuthority())).matches();
        return new Destination(
                uri.toString(),
                scheme,
                Optional.empty(),
                inventory != null ? inventory : inventories.apply(scheme),
                new Plan(candidates, rejected, false),
                isLiteral);
    }

    /** Returns this node, with the URI's transport enabled if the settings allow that. */
    NodeDescription local() {
        return inventory.describe(scheme);
    }

    /** Returns whether the kernel has sent a link by a device that the reading does not have. */
    boolean misses(Attempt link) {
        String device = link.channel().wire().localDevice();
        return !device.equals(link.candidate().local().device()) && !inventory.has(device);
    }

    /** Objects to a first link on which another node answers than the node address names. */
    Optional<PathReport> objection(Candidate candidate, Welcome welcome) {
        return address.flatMap(expected -> KnownPeer.otherNode(candidate, welcome, expected.nodeId()));
    }
}
