package dev.weft.it.load;

import dev.weft.it.harness.Wait;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** The most memory that this process has held. */
final class PeakMemory {
    private static final Duration BETWEEN_SAMPLES = Duration.ofMillis(50);

    private final AtomicLong peak = new AtomicLong();

    /** Starts to sample {@link #live}, for as long as the process runs. */
    PeakMemory() {
        Thread sampler = new Thread(() -> {
            while (true) {
                long start = System.nanoTime();
                sample();
                // On a busy machine, collections at a fixed rate would leave the program no time.
                Wait.sleep(BETWEEN_SAMPLES.plusNanos(2 * (System.nanoTime() - start)));
            }
        });
        sampler.setDaemon(true);
        sampler.start();
    }

    /** Takes one more sample, and returns the largest so far. */
    long sample() {
        return peak.accumulateAndGet(live(), Math::max);
    }

    /** Collects garbage, and returns the bytes of the heap that survived and of direct buffers. */
    static synchronized long live() {
        System.gc();
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .map(MemoryPoolMXBean::getCollectionUsage)
                .mapToLong(usage -> usage.getUsed())
                .sum();
        // Another thread frees the direct buffers that were found dead, while new ones may be made.
        long direct = direct();
        Wait.sleep(Duration.ofMillis(20));
        return heap + Math.min(direct, direct());
    }

    private static long direct() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }

    /** Returns the kernel's high-water mark of resident bytes, which counts shared memory too. */
    static long resident() throws IOException {
        return Pattern.compile("VmHWM:\\s+(\\d+) kB")
                .matcher(Files.readString(Path.of("/proc/self/status")))
                .results()
                .mapToLong(match -> 1024 * Long.parseLong(match.group(1)))
                .findFirst()
                .orElseThrow();
    }
}
