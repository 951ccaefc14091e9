package dev.weft.core.datagram;

import dev.weft.spi.TransportException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Finds an endpoint's links by connection id. An id's low bits are an index, and the rest are random. */
final class LinkTable {
    private static final int INDEX_MASK = (1 << 20) - 1;

    private final LongSupplier random;
    private final List<@Nullable ReliableLink> slots = new ArrayList<>();
    private final ArrayDeque<Integer> vacant = new ArrayDeque<>();

    LinkTable(LongSupplier random) {
        this.random = random;
    }

    /** Returns a new id, for which {@link #put} must follow. */
    long reserve() throws IOException {
        if (vacant.isEmpty()) {
            if (slots.size() > INDEX_MASK) {
                throw new TransportException(
                        "one datagram endpoint carries at most " + slots.size() + " links", "use more workers");
            }
            vacant.push(slots.size());
            slots.add(null);
        }
        return (random.getAsLong() & ~INDEX_MASK) | vacant.pop();
    }

    void put(ReliableLink link) {
        slots.set((int) link.id() & INDEX_MASK, link);
    }

    @Nullable
    ReliableLink find(long id) {
        int index = (int) id & INDEX_MASK;
        ReliableLink link = index < slots.size() ? slots.get(index) : null;
        return link != null && link.id() == id ? link : null;
    }

    void remove(ReliableLink link) {
        int index = (int) link.id() & INDEX_MASK;
        slots.set(index, null);
        vacant.push(index);
    }

    boolean isEmpty() {
        return vacant.size() == slots.size();
    }

    /** Returns a copy, so the caller may end links as it goes. */
    List<ReliableLink> all() {
        return slots.stream().filter(Objects::nonNull).toList();
    }
}
