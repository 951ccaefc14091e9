package dev.weft.core.memory;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.WeftException;
import dev.weft.spi.BufferKinds;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AtomicsTest {
    @ParameterizedTest
    @EnumSource
    void twoThreadsLoseNoAdd(Atomics atomics) {
        ByteBuffer memory = ByteBuffer.allocateDirect(16);
        Runnable adds = () -> IntStream.range(0, 50_000).forEach(i -> atomics.getAndAdd(memory, 8, 2));
        CompletableFuture<Void> other = CompletableFuture.runAsync(adds);
        adds.run();
        other.join();
        assertEquals(200_000, atomics.compareAndExchange(memory, 8, 1, 5));
        assertEquals(200_000, atomics.compareAndExchange(memory, 8, 200_000, 7));
        assertEquals(ByteBuffer.allocate(16).putLong(8, 7), memory);
    }

    @Test
    void plainMemoryIsNotTakenForAFile() {
        assertFalse(BufferKinds.mapsFile(ByteBuffer.allocateDirect(16).slice(8, 8)));
    }

    @Test
    void aTruncatedFileDoesNotCrashTheJvm(@TempDir Path folder) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve("data").toFile(), "rw")) {
            ByteBuffer mapping = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES);
            file.setLength(0);
            assertTrue(BufferKinds.mapsFile(mapping.slice()));
            assertThrows(WeftException.class, () -> Atomics.IN_FILE.getAndAdd(mapping, 0, 1));
            assertThrows(WeftException.class, () -> Atomics.IN_FILE.compareAndExchange(mapping, 0, 0, 1));
        }
    }
}
