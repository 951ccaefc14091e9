package dev.weft.core.memory;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * All the memory of one node. Half is for sending and half for receiving, so that neither direction can wait for the
 * other. What connections and links cost by themselves comes out of the receiving half. Any thread.
 */
public final class MemoryBudget implements AutoCloseable {
    private static final long MOST_IDLE_PER_WORKER = 64L << 20;

    private final AtomicLong fixed = new AtomicLong();
    private final AtomicLong linkBuffers = new AtomicLong();
    private final AtomicBoolean closed = new AtomicBoolean();
    /** Zero if the node takes its part of the JVM's memory. */
    private final long configured;

    private final BufferPool pool;
    private final SendBudget sending;
    private final ReceiveBudget receiving;

    public MemoryBudget(Optional<Long> limit, int workers, LongSupplier clock) {
        configured = limit.orElse(0L);
        pool = new BufferPool(() -> limit() - overhead(), workers * MOST_IDLE_PER_WORKER);
        sending = new SendBudget(() -> limit() / 2, clock);
        receiving = new ReceiveBudget(() -> Math.max(limit() / 8, limit() / 2 - overhead()));
        if (configured == 0) {
            Default.countNodes(1);
        }
    }

    public long limit() {
        return configured > 0 ? configured : Default.perNode;
    }

    public BufferPool pool() {
        return pool;
    }

    public SendBudget sending() {
        return sending;
    }

    public ReceiveBudget receiving() {
        return receiving;
    }

    /** Counts what a connection or a link costs by existing; a negative amount gives it back. */
    public void chargeFixed(long bytes) {
        fixed.addAndGet(bytes);
    }

    /** Counts buffers of the layers under a session; a negative amount gives them back. */
    public void chargeLink(long bytes) {
        linkBuffers.addAndGet(bytes);
    }

    /** Returns whether a link may buffer more than the least that keeps it going. */
    public boolean hasRoomForLinks() {
        return linkBuffers.get() < limit() / 8;
    }

    /** Returns all that is counted. Idle chunks of the pool come on top, as far as they fit in the limit. */
    public long used() {
        return overhead() + sending.used() + receiving.used();
    }

    @Override
    public void close() {
        if (configured == 0 && !closed.getAndSet(true)) {
            Default.countNodes(-1);
        }
    }

    private long overhead() {
        return fixed.get() + linkBuffers.get();
    }

    /** Half of what the JVM allows, divided between the nodes that have no limit of their own. */
    private static final class Default {
        private static final long SMALLEST = 1L << 20;
        private static final long LARGEST = 1L << 30;
        private static final long ALL_NODES = Math.min(Runtime.getRuntime().maxMemory(), maxDirectMemory()) / 2;

        private static int nodes;
        private static volatile long perNode;

        static synchronized void countNodes(int change) {
            nodes += change;
            perNode = Math.max(SMALLEST, Math.min(LARGEST, ALL_NODES / Math.max(1, nodes)));
        }

        private static long maxDirectMemory() {
            // Unset, it is as large as the heap.
            return Optional.ofNullable(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class))
                    .map(vm ->
                            Long.parseLong(vm.getVMOption("MaxDirectMemorySize").getValue()))
                    .filter(bytes -> bytes > 0)
                    .orElse(Long.MAX_VALUE);
        }
    }
}
