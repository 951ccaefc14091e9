package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.PathReport;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.PathFinder;
import dev.weft.spi.PeerText;
import dev.weft.spi.Reachability;
import dev.weft.spi.TransportProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A plugin's verdict on one interface and one of a peer's addresses.
 *
 * @param order as in {@link Rank}
 */
record Pairing(
        InterfaceDescription local, NodeAddress.Entry remote, String remoteName, Reachability verdict, int order) {
    /** Asks the plugin about each address. What it throws becomes a verdict. */
    static List<Pairing> all(
            TransportProvider provider,
            List<InterfaceDescription> interfaces,
            List<NodeAddress.Entry> remotes,
            Locality locality,
            int order) {
        List<Pairing> all = new ArrayList<>();
        PathFinder finder = finder(provider, interfaces);
        for (NodeAddress.Entry remote : remotes) {
            String device = remote.address().device();
            String name = device;
            List<PathFinder.Verdict> verdicts;
            try {
                String address = PeerText.escape(provider.format(remote.address()));
                name = address.startsWith(device) ? address : device + " " + address;
                verdicts = finder.pathsTo(remote.address(), locality);
            } catch (RuntimeException e) {
                verdicts = fault(interfaces, "bad-address", "the plugin cannot read the peer's address: " + e);
            }
            for (PathFinder.Verdict verdict : verdicts) {
                all.add(new Pairing(verdict.local(), remote, name, verdict.reachability(), order));
            }
        }
        return all;
    }

    private static PathFinder finder(TransportProvider provider, List<InterfaceDescription> interfaces) {
        try {
            return provider.pathFinder(interfaces);
        } catch (RuntimeException e) {
            return (remote, locality) ->
                    fault(interfaces, "bad-description", "the plugin cannot read this node's description: " + e);
        }
    }

    private static List<PathFinder.Verdict> fault(List<InterfaceDescription> interfaces, String code, String reason) {
        Reachability verdict =
                Reachability.unreachable(code, reason, "run the same release of the plugin on both nodes");
        return interfaces.stream()
                .filter(InterfaceDescription::isUsable)
                .limit(1)
                .map(local -> new PathFinder.Verdict(local, verdict))
                .toList();
    }

    Candidate path() {
        return new Candidate(
                local,
                remote,
                remoteName,
                Rank.of(order, local, remote, verdict.evidence()),
                PeerText.escape(verdict.reason()),
                Optional.empty());
    }

    PathReport rejection() {
        return path().unreachable(verdict.code(), PeerText.escape(verdict.reason()), PeerText.escape(verdict.remedy()));
    }
}
