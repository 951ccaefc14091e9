package dev.weft.linux;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class LinuxTest {
    @Test
    void aFailureIsGivenInWords(@TempDir Path folder) {
        assertEquals(Optional.empty(), Linux.problem());
        String missing = folder.resolve("missing").toString();
        Errno failure = assertThrows(Errno.class, () -> Errno.check(Libc.open(missing, 0, 0), "cannot open"));
        assertEquals(Errno.ENOENT, failure.code());
        assertEquals("cannot open: " + Libc.strerror(Errno.ENOENT), failure.getMessage());
    }

    @Test
    void aMappedFileIsSharedAndReleasedAtOnce(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("mapped"), new byte[4096]);
        int descriptor = Libc.open(file.toString(), Libc.O_RDWR, 0);
        Region region = Region.map(descriptor, 0, 4096, Libc.MAP_SHARED);
        Libc.close(descriptor);
        region.buffer().put(7, (byte) 42);
        assertEquals(42, Files.readAllBytes(file)[7]);
        assertEquals(region.address() + 8, Libc.addressOf(region.buffer().slice(8, 8)));
        assertTrue(Files.readString(Path.of("/proc/self/maps")).contains(file.toString()));
        region.close();
        assertFalse(Files.readString(Path.of("/proc/self/maps")).contains(file.toString()));
        assertThrows(IllegalStateException.class, region::buffer);
    }

    @Test
    void aLimitMatchesTheKernelsTable() throws IOException {
        String row = "(?s).*Max open files +" + Libc.softLimit(Libc.RLIMIT_NOFILE) + " .*";
        assertTrue(Files.readString(Path.of("/proc/self/limits")).matches(row));
    }

    @Test
    @Timeout(60)
    void aDescriptorIsInTheEpollSetOnlyAroundArmings() throws Exception {
        Semaphore calls = new Semaphore(0);
        int event = Libc.eventfd(0, Libc.O_NONBLOCK);
        try (DescriptorWatcher watcher = new DescriptorWatcher("watcher", calls::release)) {
            assertThrows(Errno.class, () -> watcher.add(-1));
            watcher.add(event);
            assertFalse(isInAnEpollSet(event));
            watcher.arm();
            while (!isInAnEpollSet(event)) {
                Thread.sleep(1);
            }
            Libc.eventfd_write(event, 1);
            calls.acquire();
            while (isInAnEpollSet(event)) {
                Thread.sleep(1);
            }
            watcher.arm();
            calls.acquire();
        } finally {
            Libc.close(event);
        }
    }

    private static boolean isInAnEpollSet(int descriptor) {
        for (String name : new File("/proc/self/fdinfo").list()) {
            try {
                if (Files.readString(Path.of("/proc/self/fdinfo", name)).matches("(?s).*tfd: +" + descriptor + " .*")) {
                    return true;
                }
            } catch (IOException closedSince) {
                // The listing's own descriptor is among the names, and the JVM may close one between open and read.
            }
        }
        return false;
    }

    @Test
    void theWatcherCallsOnceForEachArming() throws Exception {
        Semaphore calls = new Semaphore(0);
        int event = Libc.eventfd(0, Libc.O_NONBLOCK);
        try (DescriptorWatcher watcher = new DescriptorWatcher("watcher", calls::release)) {
            watcher.add(event);
            watcher.arm();
            assertFalse(calls.tryAcquire(50, TimeUnit.MILLISECONDS));
            Libc.eventfd_write(event, 1);
            for (int i = 0; i < 100; i++) {
                assertTrue(calls.tryAcquire(30, TimeUnit.SECONDS));
                watcher.arm();
            }
            assertTrue(calls.tryAcquire(30, TimeUnit.SECONDS));
            assertFalse(calls.tryAcquire(50, TimeUnit.MILLISECONDS));
            watcher.remove(event);
            watcher.arm();
            assertFalse(calls.tryAcquire(50, TimeUnit.MILLISECONDS));
        } finally {
            Libc.close(event);
        }
    }
}
