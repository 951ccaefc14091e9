package dev.weft.cli.check;

import dev.weft.PathReport;
import dev.weft.TransportStatus;
import dev.weft.spi.Medium;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Decides whether a transport that has no path is at fault, or has nothing to do here. */
final class Refusals {
    static final String ASK_A_PEER = "run 'weft serve' on another host, and 'weft check PEER' here";

    /** The codes of a path that should have worked, and was tried. */
    private static final Set<String> TRIED =
            Set.of("no-answer", "no-handshake", "mtu", "link-failed", "protocol", "other-node");

    /** The codes that say that one end lacks the transport or the device, or was told not to use it. */
    private static final Set<String> ABSENT =
            Set.of("not-offered", "excluded-by-peer", "bypass", "disabled", "interface-unusable");

    private Refusals() {}

    /** Devices of one host need not share a network, so only the way from {@code device} to itself must work. */
    static Finding onThisHost(String transport, Optional<String> device, List<PathReport> paths) {
        List<PathReport> own = paths.stream()
                .filter(path ->
                        device.map(path.local()::equals).orElse(path.transport().equals(transport)))
                .toList();
        PathReport telling = mostTelling(own.isEmpty() ? paths : own);
        return own.isEmpty() || TRIED.contains(telling.code())
                ? failed(transport, telling)
                : Finding.skipped(transport, telling.reason(), ASK_A_PEER);
    }

    static Finding toPeer(TransportStatus transport, List<PathReport> paths) {
        String name = transport.name();
        List<PathReport> own =
                paths.stream().filter(path -> path.transport().equals(name)).toList();
        if (own.isEmpty()) {
            PathReport first = mostTelling(paths);
            return Finding.skipped(name, "the peer was not reached: " + first.reason(), first.remedy());
        }
        PathReport telling = mostTelling(own);
        boolean staysOnHost = transport.interfaces().stream()
                .allMatch(local -> local.medium() == Medium.SHARED_MEMORY || local.medium() == Medium.LOOPBACK);
        // Where both ends have a network transport, a wrong partition or VLAN is what the user wants to hear of.
        return ABSENT.contains(telling.code()) || (staysOnHost && !TRIED.contains(telling.code()))
                ? Finding.skipped(name, telling.reason(), telling.remedy())
                : failed(name, telling);
    }

    private static Finding failed(String transport, PathReport path) {
        return Finding.failed(
                transport,
                "no path: " + path.local() + " -> " + path.remote() + ": " + path.reason(),
                path.remedy().isEmpty() ? "see 'weft info' on both ends, and 'weft reach PEER'" : path.remedy());
    }

    private static PathReport mostTelling(List<PathReport> paths) {
        return paths.stream().min(Comparator.comparingInt(Refusals::rank)).orElseThrow();
    }

    private static int rank(PathReport path) {
        if (TRIED.contains(path.code())) {
            return 0;
        }
        // A path that only the user's choice ruled out explains more than those that never had a chance.
        return switch (path.code()) {
            case "bypass", "excluded-by-peer" -> 1;
            case "loopback", "interface-unusable" -> 3;
            default -> 2;
        };
    }
}
