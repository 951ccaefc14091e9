package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.NodeDescription;
import dev.weft.PathReport;
import dev.weft.TransportStatus;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.Reachability.Evidence;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Has each plugin judge its paths to a peer's addresses, and ranks the plausible ones. It sends nothing. */
public final class Planner {
    /** Each candidate may cost a link, in every search. */
    private static final int MOST_PER_TRANSPORT = 64;

    /** A plausible path, before it is compared with the others. */
    private record Judged(Candidate path, Evidence evidence) {}

    private final List<Judged> candidates = new ArrayList<>();
    private final List<Supplier<List<PathReport>>> rejected = new ArrayList<>();
    /** Where the transports that the settings leave out have their row in {@link #rejected}. */
    private final Map<String, Integer> disabledRows = new HashMap<>();

    private final Function<String, Optional<TransportProvider>> providers;
    private final NodeDescription node;
    private final Offer offer;
    private final Locality locality;
    private Predicate<Candidate> isDialled = path -> false;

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
                Rank.of(0, target.local(), remote, Evidence.DIRECT),
                "the address that was given",
                Optional.empty());
    }

    /**
     * Adds the path that was dialled, which need not be in the offer, as with a URI behind a port mapping, if the local
     * settings let it carry messages.
     *
     * @param preferred whether it goes before offered paths of equal rank even if it is not one of them
     */
    public Planner include(Candidate known, boolean preferred) {
        boolean isOffered = candidates.stream().map(Judged::path).anyMatch(known::isSamePath);
        if (isOffered || preferred) {
            isDialled = known::isSamePath;
        }
        if (isOffered) {
            return this;
        }
        TransportStatus status = status(known.transport()).orElseThrow();
        if (!status.enabled()) {
            List<PathReport> row = List.of(known.unreachable(
                    "disabled", "it may open the connection but not carry it: " + status.reason(), status.remedy()));
            Integer index = disabledRows.get(status.name());
            if (index == null) {
                rejected.add(() -> row);
            } else {
                rejected.set(index, () -> row);
            }
            return this;
        }
        status.interfaces().stream()
                .filter(local -> local.device().equals(known.local().device()) && local.isUsable())
                .findFirst()
                .ifPresent(local -> {
                    Evidence evidence = isDirect(status, known) ? Evidence.DIRECT : Evidence.ROUTED;
                    candidates.add(new Judged(
                            known.ranked(Rank.of(order(status), local, known.remote(), evidence)), evidence));
                });
        return this;
    }

    /** A proxy looks like loopback, but is no nearer than the host that it leads to. */
    private boolean isDirect(TransportStatus status, Candidate known) {
        if (known.local().medium() == Medium.LOOPBACK) {
            return locality == Locality.SAME_NAMESPACE;
        }
        return providers.apply(status.name()).stream()
                .flatMap(provider -> verdicts(provider, status, List.of(known.remote())).stream())
                .anyMatch(judged ->
                        judged.path().isSamePath(known) && judged.verdict().evidence() == Evidence.DIRECT);
    }

    public Plan plan() {
        List<Candidate> ranked = candidates.stream()
                .map(this::aheadOfItsWire)
                .sorted(Comparator.comparing(Candidate::rank)
                        .thenComparing(path -> !isDialled.test(path))
                        .thenComparing(path -> !path.local().hasDefaultRoute())
                        .thenComparing(path -> !path.remote().defaultRoute()))
                .toList();
        List<Candidate> kept = new ArrayList<>();
        List<Candidate> surplus = new ArrayList<>();
        Set<List<Object>> seen = new HashSet<>();
        Map<String, Integer> counts = new HashMap<>();
        for (Candidate path : ranked) {
            // A peer may hold one address on two devices.
            if (seen.add(List.of(
                    path.transport(),
                    path.local().device(),
                    ByteBuffer.wrap(path.remote().address().bytes())))) {
                boolean fits = counts.merge(path.transport(), 1, Integer::sum) <= MOST_PER_TRANSPORT;
                (fits || isDialled.test(path) ? kept : surplus).add(path);
            }
        }
        List<Supplier<List<PathReport>>> rows = new ArrayList<>(rejected);
        rows.add(() -> surplus.stream()
                .map(path -> path.unreachable(
                        "too-many",
                        "only the best " + MOST_PER_TRANSPORT + " paths of a transport are tried",
                        "name the interfaces to use in the setting interfaces"))
                .toList());
        return new Plan(List.copyOf(kept), new Rejections(rows), node.ordered());
    }

    /** An adapter that bypasses the kernel beats the kernel on the same wire, whatever rate it reports. */
    private Candidate aheadOfItsWire(Judged judged) {
        Candidate candidate = judged.path();
        if (candidate.local().medium() != Medium.RDMA) {
            return candidate;
        }
        Rank rank = candidate.rank();
        long cost = rank.costNanos();
        for (Judged other : candidates) {
            InterfaceDescription local = other.path().local();
            if (local.medium() == Medium.NETWORK
                    && local.wire().equals(candidate.local().wire())
                    && other.evidence() == judged.evidence()) {
                cost = Math.min(cost, other.path().rank().costNanos() - 1);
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
                disabledRows.putIfAbsent(name, rejected.size());
                reject(name, "disabled", "on this node: " + status.reason(), status.remedy());
            }
        } else if (!status.available()) {
            reject(name, "unavailable", "on this node: " + status.reason(), status.remedy());
        } else if (remotes.isEmpty()) {
            String why = offer.notOffered().get(name);
            reject(
                    name,
                    "not-offered",
                    "the peer does not offer " + name + (why == null ? "" : ": " + why),
                    "see weft info on the peer");
        } else if (provider.isEmpty()) {
            reject(
                    name,
                    "no-plugin",
                    "the " + name + " plugin is needed here to judge its paths",
                    "add the plugin's jar");
        } else {
            List<Pairing> all = verdicts(provider.get(), status, remotes);
            all.stream()
                    .filter(pair -> pair.verdict().isPlausible())
                    .forEach(pair -> candidates.add(
                            new Judged(pair.path(), pair.verdict().evidence())));
            rejected.add(() -> rejections(status, all));
        }
    }

    private static List<PathReport> rejections(TransportStatus status, List<Pairing> all) {
        List<PathReport> rows = all.stream()
                .filter(pair -> !pair.verdict().isPlausible())
                .map(Pairing::rejection)
                .collect(Collectors.toCollection(ArrayList::new));
        Set<String> judged = all.stream().map(pair -> pair.local().device()).collect(Collectors.toSet());
        rows.addAll(Rejections.ofIdle(status.name(), status.interfaces(), judged));
        return rows;
    }

    private List<Pairing> verdicts(
            TransportProvider provider, TransportStatus status, List<NodeAddress.Entry> remotes) {
        return Pairing.all(provider, status.interfaces(), remotes, locality, order(status));
    }

    private int order(TransportStatus status) {
        return node.ordered() ? node.transports().indexOf(status) : 0;
    }

    private Optional<TransportStatus> status(String name) {
        return node.transports().stream()
                .filter(status -> status.name().equals(name))
                .findFirst();
    }

    private void reject(String transport, String code, String reason, String remedy) {
        rejected.add(() -> List.of(Rejections.row(transport, Rejections.ANY, code, reason, remedy)));
    }
}
