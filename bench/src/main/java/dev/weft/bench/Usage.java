package dev.weft.bench;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** What this JVM has used. */
public final class Usage {
    private static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    private static final OperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    private static final Map<Long, Long> ALLOCATED_BY_THREAD = new HashMap<>();

    private Usage() {}

    /** Returns the heap bytes that threads have allocated. One that has ended counts as it was last seen here. */
    public static synchronized long allocatedBytes() {
        long[] threads = THREADS.getAllThreadIds();
        long[] bytes = THREADS.getThreadAllocatedBytes(threads);
        for (int i = 0; i < threads.length; i++) {
            ALLOCATED_BY_THREAD.merge(threads[i], Math.max(0, bytes[i]), Math::max);
        }
        return ALLOCATED_BY_THREAD.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Collects garbage, and returns the bytes still held in the heap and in direct and mapped buffers. */
    static long retainedBytes() {
        System.gc();
        // Another thread frees the direct buffers that the collection found dead.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }

    static long cpuNanos() {
        return SYSTEM.getProcessCpuTime();
    }
}
