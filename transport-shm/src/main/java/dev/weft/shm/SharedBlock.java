package dev.weft.shm;

import dev.weft.Block;
import dev.weft.linux.Libc;
import dev.weft.linux.Region;
import dev.weft.spi.MemoryAllocator;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Allocated memory that peers can map. Each segment is unmapped once no view of it is reachable. Any thread. */
final class SharedBlock implements MemoryAllocator.Memory {
    private static final Logger LOG = LoggerFactory.getLogger(SharedBlock.class);
    private static final Cleaner CLEANER = Cleaner.create();

    /** The segments of the open blocks, by address. Being here keeps them mapped. */
    private static final ConcurrentNavigableMap<Long, Place> SEGMENTS = new ConcurrentSkipListMap<>();

    record Place(SharedBlock block, long offset) {}

    final MemoryFile file;
    final long size;

    private final List<ByteBuffer> segments;
    private final BlockBudget.Charge charge;
    private final AtomicBoolean isClosed = new AtomicBoolean();

    private SharedBlock(MemoryFile file, long size, BlockBudget.Charge charge) throws IOException {
        this.file = file;
        this.size = size;
        this.charge = charge;
        List<ByteBuffer> mapped = new ArrayList<>();
        List<Cleaner.Cleanable> undo = new ArrayList<>();
        try {
            for (long offset = 0; offset < size; offset += Block.SEGMENT_SIZE) {
                int length = (int) Math.min(size - offset, Block.SEGMENT_SIZE);
                Region region = Region.map(file.descriptor(), offset, length, Libc.MAP_SHARED | Libc.MAP_POPULATE);
                // Every slice and duplicate refers to this buffer.
                ByteBuffer root = region.buffer().order(ByteOrder.BIG_ENDIAN);
                mapped.add(root);
                undo.add(CLEANER.register(root, unmapper(region, charge)));
            }
        } catch (IOException e) {
            undo.forEach(Cleaner.Cleanable::clean);
            throw e;
        }
        this.segments = List.copyOf(mapped);
    }

    static Optional<MemoryAllocator.Memory> allocate(long size, BlockBudget budget) {
        BlockBudget.Charge charge = budget.charge(size);
        if (charge == null) {
            LOG.debug("A block of {} bytes is not mapped, since this process has reached its limit", size);
            return Optional.empty();
        }
        MemoryFile file = null;
        try {
            file = MemoryFile.create(size);
            SharedBlock block = new SharedBlock(file, size, charge);
            block.register();
            return Optional.of(block);
        } catch (IOException e) {
            LOG.debug("A block of {} bytes is not mapped: {}", size, e.getMessage());
            if (file != null) {
                file.close();
            }
            charge.close();
            return Optional.empty();
        }
    }

    /** Returns where the remaining bytes of a direct buffer lie, if that is in an open block. */
    static @Nullable Place placeOf(ByteBuffer direct) {
        if (SEGMENTS.isEmpty()) {
            return null;
        }
        long address = Libc.addressOf(direct) + direct.position();
        Map.Entry<Long, Place> below = SEGMENTS.floorEntry(address);
        if (below == null) {
            return null;
        }
        Place start = below.getValue();
        long inside = address - below.getKey();
        long length = Math.min(Block.SEGMENT_SIZE, start.block.size - start.offset);
        return inside + direct.remaining() <= length ? new Place(start.block, start.offset + inside) : null;
    }

    private void register() {
        long offset = 0;
        for (ByteBuffer segment : segments) {
            SEGMENTS.put(Libc.addressOf(segment), new Place(this, offset));
            offset += segment.capacity();
        }
    }

    private static Runnable unmapper(Region region, BlockBudget.Charge charge) {
        charge.onMapped();
        return () -> {
            region.close();
            charge.onUnmapped();
        };
    }

    @Override
    public List<ByteBuffer> segments() {
        return segments;
    }

    @Override
    public void close() {
        if (isClosed.compareAndSet(false, true)) {
            segments.forEach(segment -> SEGMENTS.remove(Libc.addressOf(segment)));
            file.close();
            charge.close();
        }
    }
}
