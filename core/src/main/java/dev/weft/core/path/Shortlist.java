package dev.weft.core.path;

import dev.weft.NodeAddress;
import dev.weft.spi.DeviceKind;
import dev.weft.spi.Medium;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Chooses the addresses to advertise, so that a node address stays small however many a host has. */
public final class Shortlist {
    /** Enough for sixteen adapters with two families each, and loopback. */
    static final int PER_TRANSPORT = 34;
    /** A host of containers has hundreds of virtual devices, and their peers reach its other addresses too. */
    static final int VIRTUAL_PER_TRANSPORT = 16;
    /** Loopback is worth an address of each family. Any more that it holds are ordinary ones. */
    private static final int FAMILIES = 2;

    /** An entry, with its place among all and among those of its device. */
    private record Placed(NodeAddress.Entry entry, int index, int onDevice) {
        boolean isPreferred() {
            return entry.kind() != DeviceKind.VIRTUAL
                    || (onDevice < FAMILIES && (entry.defaultRoute() || entry.medium() == Medium.LOOPBACK));
        }
    }

    /** Devices take turns, so that one with many addresses crowds out no other. */
    private static final Comparator<Placed> BEST_FIRST = Comparator.comparing((Placed placed) -> !placed.isPreferred())
            .thenComparingInt(placed -> placed.onDevice() / FAMILIES)
            .thenComparing(placed -> placed.entry().medium() != Medium.LOOPBACK)
            .thenComparing(placed -> !placed.entry().defaultRoute())
            .thenComparing(placed -> placed.entry().kind())
            .thenComparingLong(placed -> -placed.entry().bytesPerSecond());

    private Shortlist() {}

    /** Returns the entries that are worth advertising, in their order. An address on two devices is kept once. */
    public static List<NodeAddress.Entry> of(List<NodeAddress.Entry> entries) {
        Map<String, List<Placed>> byTransport = new HashMap<>();
        Map<List<String>, Integer> counts = new HashMap<>();
        for (int i = 0; i < entries.size(); i++) {
            NodeAddress.Entry entry = entries.get(i);
            int count = counts.merge(List.of(entry.transport(), entry.address().device()), 1, Integer::sum);
            byTransport
                    .computeIfAbsent(entry.transport(), name -> new ArrayList<>())
                    .add(new Placed(entry, i, count - 1));
        }
        return byTransport.values().stream()
                .flatMap(all -> best(all).stream())
                .sorted(Comparator.comparingInt(Placed::index))
                .map(Placed::entry)
                .toList();
    }

    private static List<Placed> best(List<Placed> all) {
        all.sort(BEST_FIRST);
        List<Placed> kept = new ArrayList<>();
        Set<ByteBuffer> seen = new HashSet<>();
        int others = 0;
        for (Placed placed : all) {
            if (kept.size() == PER_TRANSPORT || others == VIRTUAL_PER_TRANSPORT) {
                break;
            }
            if (seen.add(ByteBuffer.wrap(placed.entry().address().bytes()))) {
                kept.add(placed);
                others += placed.isPreferred() ? 0 : 1;
            }
        }
        return kept;
    }
}
