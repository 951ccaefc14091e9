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
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Allocated memory that peers can map. Each segment is unmapped once no view of it is reachable. Any thread. */
final class SharedBlock implements MemoryAllocator.Memory {
    private static final Logger LOG = LoggerFactory.getLogger(SharedBlock.class);
    private static final Cleaner CLEANER = Cleaner.create();

    final MemoryFile file;

    private final List<ByteBuffer> segments;
    private final BlockBudget.Charge charge;
    private final AtomicBoolean isClosed = new AtomicBoolean();

    private SharedBlock(MemoryFile file, long size, BlockBudget.Charge charge) throws IOException {
        this.file = file;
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
            return Optional.of(new SharedBlock(file, size, charge));
        } catch (IOException e) {
            LOG.debug("A block of {} bytes is not mapped: {}", size, e.getMessage());
            if (file != null) {
                file.close();
            }
            charge.close();
            return Optional.empty();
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

    boolean isClosed() {
        return isClosed.get();
    }

    @Override
    public void close() {
        if (isClosed.compareAndSet(false, true)) {
            file.close();
            charge.close();
        }
    }
}
