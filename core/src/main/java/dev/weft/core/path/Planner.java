package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.TransportStatus;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.PeerText;
import dev.weft.spi.Reachability;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Gives every pair of a local interface and a remote address a verdict, and ranks the plausible ones. It sends nothing. */
public final class Planner {
    private static final String ANY = "-";

    private final List<Candidate> candidates = new ArrayList<>();
    private final List<PathReport> rejected = new ArrayList<>();
    private final Function<String, Optional<TransportProvider>> providers;
    private final NodeDescription node;
    private final Offer offer;
    private final Locality locality;

    /** Judges all that {@code offer} holds. */
    public Planner(Function<String, Optional<TransportProvider>> providers, NodeDescription node, Offer offer) {
        this.providers = providers;
        this.node = node;
        this.offer = offer;
        this.locality = node.host().localityOf(offer.host());
        node.transports().forEach(this::judge);
        offer.entries().stream()
                .map(NodeAddress.Entry::transport)
                .distinct()
                .filter(name -> status(name).isEmpty())
                .forEach(name -> reject(
                        name,
                        ANY,
                        "no-plugin",
                        "the peer offers " + name + ", but this node has no such plugin",
                        "add the plugin's jar"));
    }

    /** Returns the candidate for one way of dialling a URI, of whose other end nothing is known yet. */
    public static Candidate direct(TransportProvider provider, Transport.Target target) {
        NodeAddress.Entry remote = Offer.entry(provider.name(), target.local(), target.remote());
        return new Candidate(
                target.local(),
                remote,
                provider.format(target.remote()),
                Rank.of(0, target.local(), remote),
                "the address that was given",
                Optional.empty());
    }

    /**
     * Adds a path that is known by other means than the offer, such as a URI behind a port mapping, if the local
     * settings let it carry messages.
     *
     * @param preferred whether it goes before offered paths of equal rank, or else behind them
     */
    public Planner include(Candidate known, boolean preferred) {
        Optional<Candidate> offered =
                candidates.stream().filter(known::isSamePath).findFirst();
        if (offered.isPresent()) {
            if (preferred) {
                candidates.remove(offered.get());
                candidates.add(0, offered.get());
            }
            return this;
        }
        TransportStatus status = status(known.transport()).orElseThrow();
        Optional<InterfaceDescription> local = status.interfaces().stream()
                .filter(described -> described.device().equals(known.local().device()))
                .findFirst();
        if (!status.enabled()) {
            rejected.removeIf(report -> report.transport().equals(status.name()));
            rejected.add(known.unreachable(
                    "disabled", "it may open the connection but not carry it: " + status.reason(), status.remedy()));
        } else if (local.isPresent() && local.get().isUsable()) {
            Rank rank = Rank.of(order(status), local.get(), known.remote());
            // A tunnel looks like loopback, but is no nearer than the host that it leads to.
            boolean far = locality == Locality.REMOTE
                    || (locality == Locality.SAME_MACHINE && local.get().medium() == Medium.LOOPBACK);
            Rank honest = far ? new Rank(rank.order(), 2, rank.costNanos()) : rank;
            candidates.add(preferred ? 0 : candidates.size(), known.ranked(honest));
        }
        return this;
    }

    public Plan plan() {
        return new Plan(
                candidates.stream()
                        .map(this::aheadOfItsWire)
                        .sorted(Candidate.BEST_FIRST)
                        .toList(),
                List.copyOf(rejected),
                node.ordered());
    }

    /** An adapter that bypasses the kernel beats the kernel on the same wire, whatever rate it reports. */
    private Candidate aheadOfItsWire(Candidate candidate) {
        if (candidate.local().medium() != Medium.RDMA) {
            return candidate;
        }
        Rank rank = candidate.rank();
        long cost = rank.costNanos();
        for (Candidate other : candidates) {
            if (other.local().medium() == Medium.NETWORK
                    && other.local().wire().equals(candidate.local().wire())) {
                cost = Math.min(cost, other.rank().costNanos() - 1);
            }
        }
        return candidate.ranked(new Rank(rank.order(), rank.tier(), cost));
    }

    private void judge(TransportStatus status) {
        String name = status.name();
        List<NodeAddress.Entry> remotes = offer.entries().stream()
                .filter(entry -> entry.transport().equals(name))
                .toList();
        Optional<TransportProvider> provider = providers.apply(name);
        if (!status.enabled()) {
            if (!remotes.isEmpty()) {
                reject(name, ANY, "disabled", "on this node: " + status.reason(), status.remedy());
            }
        } else if (!status.available()) {
            reject(name, ANY, "unavailable", "on this node: " + status.reason(), status.remedy());
        } else if (remotes.isEmpty()) {
            String why = offer.notOffered().get(name);
            reject(
                    name,
                    ANY,
                    "not-offered",
                    "the peer does not offer " + name + (why == null ? "" : ": " + why),
                    "see weft info on the peer");
        } else if (provider.isEmpty()) {
            reject(
                    name,
                    ANY,
                    "no-plugin",
                    "the " + name + " plugin is needed here to judge its paths",
                    "add the plugin's jar");
        } else {
            for (InterfaceDescription local : status.interfaces()) {
                if (local.isUsable()) {
                    remotes.forEach(remote -> judge(provider.get(), order(status), local, remote));
                } else {
                    reject(name, local.device(), "interface-unusable", local.reason(), "");
                }
            }
        }
    }

    private void judge(TransportProvider provider, int order, InterfaceDescription local, NodeAddress.Entry remote) {
        String device = remote.address().device();
        String remoteName = device;
        Reachability verdict;
        try {
            String address = PeerText.escape(provider.format(remote.address()));
            remoteName = address.startsWith(device) ? address : device + " " + address;
            verdict = provider.reach(local, remote.address(), locality);
        } catch (RuntimeException e) {
            verdict = Reachability.unreachable(
                    "bad-address",
                    "the plugin cannot read the peer's address: " + e,
                    "run the same release of the plugin on both nodes");
        }
        String reason = PeerText.escape(verdict.reason());
        Candidate candidate =
                new Candidate(local, remote, remoteName, Rank.of(order, local, remote), reason, Optional.empty());
        if (verdict.isPlausible()) {
            candidates.add(candidate);
        } else {
            rejected.add(candidate.unreachable(verdict.code(), reason, PeerText.escape(verdict.remedy())));
        }
    }

    private int order(TransportStatus status) {
        return node.ordered() ? node.transports().indexOf(status) : 0;
    }

    private Optional<TransportStatus> status(String name) {
        return node.transports().stream()
                .filter(status -> status.name().equals(name))
                .findFirst();
    }

    private void reject(String transport, String local, String code, String reason, String remedy) {
        rejected.add(
                new PathReport(transport, local, ANY, PathReport.Verdict.UNREACHABLE, code, reason, remedy, false));
    }
}
