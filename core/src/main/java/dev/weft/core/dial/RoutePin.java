package dev.weft.core.dial;

import dev.weft.PathReport;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Plan;
import dev.weft.core.session.NodeContext;
import dev.weft.core.wire.Arrival;
import dev.weft.core.wire.Welcome;
import dev.weft.spi.Locality;
import dev.weft.spi.Medium;
import dev.weft.spi.PeerText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Keeps a connection on the proxy or tunnel through which it was dialled, since that may be all that protects it.
 *
 * @param route the path that the URI led to
 * @param through what stands on that path, readably
 * @param device the device from which every link must leave; empty if any will do
 */
record RoutePin(Candidate route, String through, String device) {
    private static final String REMEDY = "set allow-bypass = true on the dialler, or turn on TLS";

    /** Returns the pin that a first link calls for, if any. A node address names no route, so it calls for none. */
    static Optional<RoutePin> of(NodeContext node, Destination destination, Attempt first) {
        boolean free = node.allowsBypass()
                || destination.address().isPresent()
                || !first.channel().peerCertificates().isEmpty()
                || isSharedMemory(first.candidate());
        return free ? Optional.empty() : find(destination, first);
    }

    private static Optional<RoutePin> find(Destination destination, Attempt first) {
        Candidate path = first.candidate();
        Welcome welcome = first.welcome();
        Arrival arrival = welcome.arrival();
        Locality locality =
                destination.local().host().localityOf(welcome.address().host());
        // Within one namespace the kernel delivers directly, whichever device holds the address.
        boolean apart = locality != Locality.SAME_NAMESPACE;
        // Routing rules, as VPNs install them, can send a link by another device than the one that was planned.
        String device = first.channel().wire().localDevice();
        boolean leftByTunnel = destination.inventory().isTunnel(device);
        if (apart && (leftByTunnel || path.local().isTunnel())) {
            return pin(
                    path, "the tunnel " + (leftByTunnel ? device : path.local().device()), device);
        }
        if (apart && arrival.byTunnel()) {
            return pin(path, "the peer's tunnel " + welcome.device(), device);
        }
        // Addresses can agree in spite of a proxy: with ssh -L 7000:localhost:7000, or with a sidecar.
        if (apart && arrival.fromOwnHost()) {
            return pin(path, "the proxy at " + path.remoteName(), "");
        }
        return isPeersOwn(first)
                ? Optional.empty()
                : pin(path, "the proxy or port mapping at " + path.remoteName(), "");
    }

    private static Optional<RoutePin> pin(Candidate route, String through, String device) {
        return Optional.of(new RoutePin(route, PeerText.escape(through), device));
    }

    /** A peer advertises only what may carry messages, and the two ends of a link need not word an address alike. */
    private static boolean isPeersOwn(Attempt first) {
        Candidate path = first.candidate();
        return first.welcome().arrival().address().equals(first.channel().wire().remoteAddress())
                || first.welcome().address().entries().stream()
                        .anyMatch(entry -> entry.transport().equals(path.transport())
                                // Both hosts may hold one address, as they do 127.0.0.1.
                                && entry.address()
                                        .device()
                                        .equals(first.welcome().device())
                                && Arrays.equals(
                                        entry.address().bytes(),
                                        path.remote().address().bytes()));
    }

    /** Returns {@code plan} without the paths that would leave the route. */
    Plan restrict(Plan plan) {
        List<Candidate> kept = new ArrayList<>();
        List<PathReport> barred = new ArrayList<>();
        for (Candidate path : plan.candidates()) {
            if (isSharedMemory(path)) {
                kept.add(path);
            } else if (path.isSamePath(route)) {
                kept.add(path.restricted(
                        "it stays on " + through + ", which may be protecting it; to free it, " + REMEDY, device));
            } else {
                barred.add(path.unreachable(
                        "bypass", "it would bypass " + through + ", which may be protecting the connection", REMEDY));
            }
        }
        return new Plan(kept, plan.after(barred), plan.ordered());
    }

    private static boolean isSharedMemory(Candidate path) {
        return path.local().medium() == Medium.SHARED_MEMORY;
    }
}
