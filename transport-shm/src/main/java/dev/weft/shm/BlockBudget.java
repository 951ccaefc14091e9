package dev.weft.shm;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the {@link SharedBlock}s of a process. The kernel would meet too many bytes by killing a process, and a JVM that
 * runs out of mappings crashes. Any thread.
 */
final class BlockBudget {
    private static final int MAX_BLOCKS = 8192;
    private static final long COLLECTION_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static @Nullable BlockBudget ofProcess;

    private final long maxBytes;
    private final int maxBlocks;
    private final long maxClosedBytes;
    private long bytes;
    private int blocks;

    // What has been closed since the last collection that was asked for, and may be waiting for one.
    private long closedBytes;
    private int closedBlocks;
    private int collections;

    BlockBudget(long maxBytes, int maxBlocks, long maxClosedBytes) {
        this.maxBytes = maxBytes;
        this.maxBlocks = maxBlocks;
        this.maxClosedBytes = maxClosedBytes;
    }

    /** Allows half of the host's or the container's memory, and as much garbage as the JVM allows direct buffers. */
    static synchronized BlockBudget ofProcess() {
        if (ofProcess == null) {
            long memory = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getTotalMemorySize();
            ofProcess = new BlockBudget(
                    memory / 2,
                    MAX_BLOCKS,
                    Math.min(memory / 8, Runtime.getRuntime().maxMemory()));
        }
        return ofProcess;
    }

    /** Counts a block, or returns null if it does not fit. It may wait for the collector. */
    synchronized @Nullable Charge charge(long size) {
        if (size > maxBytes) {
            return null;
        }
        if (closedBytes > maxClosedBytes || (closedBlocks > 0 && !fits(size))) {
            collect(size);
        }
        if (!fits(size)) {
            return null;
        }
        bytes += size;
        blocks++;
        return new Charge(size);
    }

    private boolean fits(long size) {
        return blocks < maxBlocks && size <= maxBytes - bytes;
    }

    /** The collector does not see this memory, so it has no reason of its own to run. */
    private void collect(long wanted) {
        closedBytes = 0;
        closedBlocks = 0;
        collections++;
        System.gc();
        long deadline = System.nanoTime() + COLLECTION_NANOS;
        try {
            for (long left = COLLECTION_NANOS; left > 0 && !fits(wanted); left = deadline - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** One block's part, which is given back when it has been closed and its last segment unmapped. */
    final class Charge {
        private final long size;
        private int holders = 1;
        private int closedBefore = -1;

        private Charge(long size) {
            this.size = size;
        }

        void onMapped() {
            synchronized (BlockBudget.this) {
                holders++;
            }
        }

        void onUnmapped() {
            synchronized (BlockBudget.this) {
                letGo();
            }
        }

        void close() {
            synchronized (BlockBudget.this) {
                closedBytes += size;
                closedBlocks++;
                closedBefore = collections;
                letGo();
            }
        }

        private void letGo() {
            if (--holders > 0) {
                return;
            }
            bytes -= size;
            blocks--;
            if (closedBefore == collections) {
                closedBytes -= size;
                closedBlocks--;
            }
            BlockBudget.this.notifyAll();
        }
    }
}
