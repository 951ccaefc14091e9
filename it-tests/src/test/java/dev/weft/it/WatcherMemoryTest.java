package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Command;
import dev.weft.linux.DescriptorWatcher;
import dev.weft.linux.Libc;
import dev.weft.linux.Linux;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A worker sleeps until its watcher calls, so the watcher must outlive a shortage of memory. */
class WatcherMemoryTest {
    private static final List<ByteBuffer> HELD = new ArrayList<>();

    @Test
    void itCallsWhileDirectMemoryIsFullAndAfterwards() {
        assumeTrue(Linux.problem().isEmpty(), "needs Linux");
        Command.java(WatcherMemoryTest.class)
                .jvmOptions("-XX:MaxDirectMemorySize=256k")
                .run()
                .expectStatus(0);
    }

    public static void main(String[] arguments) throws Exception {
        Semaphore calls = new Semaphore(0);
        int readable = Libc.eventfd(1, Libc.O_NONBLOCK);
        try (DescriptorWatcher watcher = new DescriptorWatcher("watcher", calls::release)) {
            watcher.add(readable);
            assertThrows(OutOfMemoryError.class, () -> {
                while (true) {
                    HELD.add(ByteBuffer.allocateDirect(64));
                }
            });
            watcher.arm();
            assertTrue(calls.tryAcquire(20, TimeUnit.SECONDS), "while memory is full");
            HELD.clear();
            watcher.arm();
            assertTrue(calls.tryAcquire(20, TimeUnit.SECONDS), "afterwards");
        }
    }
}
