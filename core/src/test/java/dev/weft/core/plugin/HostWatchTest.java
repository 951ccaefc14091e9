package dev.weft.core.plugin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.mock;

import dev.weft.NodeDescription;
import dev.weft.core.host.ChangeSigns;
import dev.weft.spi.Address;
import dev.weft.spi.Host;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostWatchTest {
    private static final Duration SOON = Duration.ofMillis(2);
    private static final Duration NEVER = Duration.ofHours(1);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final InterfaceFilter filter = new InterfaceFilter(List.of(), mock(Host.class));
    private final AtomicInteger readings = new AtomicInteger();
    private final AtomicInteger changes = new AtomicInteger();
    private volatile int mtu = 1500;
    private InventoryCache cache;

    @TempDir
    Path root;

    @BeforeEach
    void readOnce() {
        cache = new InventoryCache(this::read, new ChangeSigns(root));
        cache.read(latest -> false);
    }

    @AfterEach
    void anInterruptEndsTheWatch() throws InterruptedException {
        threads.shutdownNow();
        assertTrue(threads.awaitTermination(1, TimeUnit.MINUTES));
    }

    private Inventory read() {
        long began = System.nanoTime();
        readings.incrementAndGet();
        InterfaceDescription eth0 = InterfaceDescription.builder("eth0", Medium.NETWORK)
                .mtu(mtu)
                .addresses(List.of(new Address("eth0", new byte[1])))
                .build();
        return new Inventory(
                began,
                Map.of("tcp", Listing.of(List.of(eth0))),
                filter,
                List.of(),
                (inventory, named) -> new NodeDescription(new HostIdentity(1, 2), List.of(), false));
    }

    private HostWatch watch(Duration read, Duration idle) {
        cache.subscribers().add(changes::incrementAndGet);
        HostWatch watch = new HostWatch(cache, threads, new HostWatch.Pace(SOON, read, idle));
        watch.current();
        return watch;
    }

    private static void until(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - deadline < 0, "the condition did not come true");
            LockSupport.parkNanos(SOON.toNanos() / 4);
        }
    }

    private void awaitLooks(int count) {
        for (int i = 0; i < count; i++) {
            long last = cache.confirmedNanos();
            until(() -> cache.confirmedNanos() != last);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "proc/net/route",
                "proc/net/fib_trie",
                "proc/net/if_inet6",
                "sys/class/net/eth0/operstate",
                "sys/class/net/eth0/mtu"
            })
    void theHostIsReadOnceForASignOfChangeAndNotWithout(String file) throws IOException {
        watch(NEVER, NEVER);
        awaitLooks(5);
        assertEquals(1, readings.get());
        mtu = 9000;
        Files.createDirectories(root.resolve(file).getParent());
        Files.move(Files.writeString(root.resolve("new"), "x"), root.resolve(file), StandardCopyOption.ATOMIC_MOVE);
        until(() -> changes.get() == 1);
        awaitLooks(5);
        assertEquals(2, readings.get());
    }

    @Test
    void aChangeThatGivesNoSignIsFoundInTimeAndToldOnce() {
        watch(SOON.multipliedBy(3), NEVER);
        until(() -> readings.get() > 2);
        assertEquals(0, changes.get());
        mtu = 9000;
        until(() -> changes.get() == 1);
        int seen = readings.get();
        until(() -> readings.get() > seen + 2);
        assertEquals(1, changes.get());
    }

    @Test
    void aPathThatAlwaysFailsCausesFewerAndFewerReadings() {
        HostWatch watch = watch(NEVER, NEVER);
        for (int i = 0; i < 60; i++) {
            watch.doubt();
            awaitLooks(1);
        }
        assertTrue(readings.get() > 1 && readings.get() < 20, readings + " readings");
    }

    @Test
    void anUnusedWatchStopsAndItsReadingIsNoLongerTrusted() {
        AtomicInteger ended = new AtomicInteger();
        HostWatch watch = new HostWatch(
                cache,
                task -> {
                    if (ended.get() == 0) {
                        threads.execute(() -> {
                            task.run();
                            ended.incrementAndGet();
                        });
                    }
                },
                new HostWatch.Pace(SOON, NEVER, SOON));
        watch.current();
        until(() -> ended.get() == 1);
        until(() -> watch.current().isEmpty());
        assertFalse(cache.latest().isEmpty());
    }
}
