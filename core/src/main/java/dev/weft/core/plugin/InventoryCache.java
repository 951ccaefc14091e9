package dev.weft.core.plugin;

import dev.weft.core.host.ChangeSigns;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node's latest {@link Inventory}. Any thread. */
final class InventoryCache {
    private final Set<Runnable> subscribers = new CopyOnWriteArraySet<>();
    private final Supplier<Inventory> reader;
    private final ChangeSigns signs;
    private volatile @Nullable Entry latest;
    private volatile long confirmedNanos;

    /** A reading, with the signs of change as they were before it. */
    private record Entry(Inventory inventory, long addresses, List<String> wires, long links, long costNanos) {}

    InventoryCache(Supplier<Inventory> reader, ChangeSigns signs) {
        this.reader = reader;
        this.signs = signs;
    }

    /** Returns the latest reading, however old. It does not block. */
    Optional<Inventory> latest() {
        return Optional.ofNullable(latest).map(Entry::inventory);
    }

    /** Returns the {@link System#nanoTime} at which the host last looked like the latest reading. */
    long confirmedNanos() {
        return confirmedNanos;
    }

    /** Returns how long the latest reading took. */
    long costNanos() {
        Entry entry = latest;
        return entry == null ? 0 : entry.costNanos();
    }

    /** Returns the actions that run after a reading that shows a change, on the thread that read. */
    Set<Runnable> subscribers() {
        return subscribers;
    }

    /** Reads the host unless the latest reading {@code suffices}. Those who wait meanwhile may share the result. */
    synchronized Inventory read(Predicate<Inventory> suffices) {
        Entry last = latest;
        if (last != null && suffices.test(last.inventory())) {
            return last.inventory();
        }
        long began = System.nanoTime();
        List<String> lastWires = last == null ? List.of() : last.wires();
        long addresses = signs.ofAddresses();
        long links = signs.ofLinks(lastWires);
        Inventory fresh = reader.get();
        List<String> wires = fresh.wires();
        if (!wires.equals(lastWires)) {
            links = signs.ofLinks(wires);
        }
        confirmedNanos = System.nanoTime();
        latest = new Entry(fresh, addresses, wires, links, confirmedNanos - began);
        if (last != null && !fresh.showsTheSameAs(last.inventory())) {
            subscribers.forEach(Runnable::run);
        }
        return fresh;
    }

    /** Looks at the signs of change, and returns whether they are as they were for the latest reading. */
    synchronized boolean confirm() {
        Entry last = latest;
        boolean same =
                last != null && last.addresses() == signs.ofAddresses() && last.links() == signs.ofLinks(last.wires());
        if (same) {
            confirmedNanos = System.nanoTime();
        }
        return same;
    }
}
