package dev.weft.ib;

import dev.weft.linux.Libc;
import dev.weft.spi.Allocation;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The node's blocks, as one adapter knows them. A segment is registered when it is first used, and
 * stays so until the block is closed. Worker's thread only.
 */
final class RegisteredBlocks implements AutoCloseable {
    /** A segment that could not be registered is tried again after this, since other memory may have been released. */
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final class Segment {
        final ByteBuffer bytes;
        final long address;

        @Nullable
        Registration registration;

        long triedAt;

        Segment(ByteBuffer bytes) {
            this.bytes = bytes;
            address = Libc.addressOf(bytes);
        }

        void drop() {
            if (registration != null) {
                registration.release();
                registration = null;
            }
        }
    }

    private final Adapter adapter;
    private final Map<Allocation, List<Segment>> blocks = new HashMap<>();
    private final TreeMap<Long, Segment> byAddress = new TreeMap<>();
    private List<Allocation> seen = List.of();

    RegisteredBlocks(Adapter adapter) {
        this.adapter = adapter;
    }

    /**
     * Returns the registration of the block's segment that holds these bytes, which the caller releases; null if they
     * are in none.
     *
     * @param mustFill whether a segment that holds other bytes too counts as none
     */
    @Nullable
    Registration find(long address, int size, boolean mustFill) {
        addNewBlocks();
        Map.Entry<Long, Segment> below = byAddress.floorEntry(address);
        if (below == null) {
            return null;
        }
        Segment segment = below.getValue();
        int capacity = segment.bytes.capacity();
        if (address + size > segment.address + capacity || (mustFill && size != capacity)) {
            return null;
        }
        Registration registration = segment.registration;
        if (registration == null
                || (registration.region.isCompletedExceptionally() && now() - segment.triedAt > RETRY_NANOS)) {
            segment.drop();
            registration = new Registration(adapter, segment.bytes);
            segment.registration = registration;
            segment.triedAt = now();
        }
        return registration.retain();
    }

    private long now() {
        return adapter.environment.worker().nanoTime();
    }

    @SuppressWarnings("ReferenceEquality") // The node gives the same list until it changes.
    private void addNewBlocks() {
        List<Allocation> open = adapter.environment.node().allocations();
        if (open == seen) {
            return;
        }
        seen = open;
        for (Allocation block : open) {
            if (!blocks.containsKey(block)) {
                List<Segment> segments =
                        block.segments().stream().map(Segment::new).toList();
                blocks.put(block, segments);
                segments.forEach(segment -> byAddress.put(segment.address, segment));
                block.whenClosed(() -> adapter.environment.worker().execute(() -> forget(block)));
            }
        }
    }

    private void forget(Allocation block) {
        // The old list would keep the block's memory.
        seen = List.of();
        for (Segment segment : blocks.getOrDefault(block, List.of())) {
            byAddress.remove(segment.address);
            segment.drop();
        }
        blocks.remove(block);
    }

    @Override
    public void close() {
        List.copyOf(blocks.keySet()).forEach(this::forget);
    }
}
