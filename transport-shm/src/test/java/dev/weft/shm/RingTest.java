package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class RingTest {
    private static final int MAX_SIZE = 128 * 1024;

    private Path file;
    private Segment segment;
    private RingReader reader;

    @BeforeEach
    void map(@TempDir Path folder) throws IOException {
        file = folder.resolve("rings");
        segment = Segment.create(file, MAX_SIZE);
        reader = new RingReader(segment, Segment.DIALLER);
    }

    @AfterEach
    void unmap() {
        segment.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 56, 57, 300, 5_000, 40_000, 300_000})
    void anyInterleavingKeepsTheBytesAndNeverStrandsTheWriter(int largestWrite) throws IOException {
        SplittableRandom random = new SplittableRandom(largestWrite);
        byte[] bytes = new byte[largestWrite * 2_000 / (1 + largestWrite / 5_000)];
        random.nextBytes(bytes);
        RingWriter writer = new RingWriter(segment, Segment.DIALLER, MAX_SIZE);
        ByteBuffer source = ByteBuffer.wrap(bytes);
        ByteBuffer copy = ByteBuffer.allocate(bytes.length);
        boolean isBlocked = false;
        while (copy.hasRemaining()) {
            for (int i = random.nextInt(20); i > 0 && !isBlocked; i--) {
                source.limit(Math.min(bytes.length, source.position() + 1 + random.nextInt(largestWrite)));
                isBlocked = !writer.write(source);
            }
            for (int i = random.nextInt(20); i > 0 && reader.hasRecord(); i--) {
                ByteBuffer payload = reader.take();
                if (payload != null) {
                    copy.put(payload);
                }
                reader.report();
            }
            isBlocked &= !writer.readerMoved();
            assertFalse(isBlocked && !reader.hasRecord(), "the writer waits at an empty ring");
        }
        assertEquals(ByteBuffer.wrap(bytes), copy.flip());
    }

    @Test
    void aRingGrowsOnlyToTheSmallerLimit() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(MAX_SIZE);
        assertFalse(new RingWriter(segment, Segment.DIALLER, MAX_SIZE / 2).write(bytes));
        assertTrue(bytes.position() > MAX_SIZE / 2 - 1024 && bytes.position() < MAX_SIZE / 2, bytes.toString());
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 1L << 32, 1L << 32 | 8, Ring.INITIAL_SIZE - 71, Integer.MAX_VALUE, 0x8000_0000L})
    void aBadHeaderIsRefused(long header) {
        segment.memory.putLong(segment.ringIndex(Segment.DIALLER), header);
        assertThrows(ProtocolException.class, reader::take);
    }

    @Test
    void growthPastTheFileIsRefused() throws IOException {
        for (int i = 0; i < 4; i++) {
            segment.memory.putLong(segment.ringIndex(Segment.DIALLER) + i * Ring.LINE, Ring.header(i, Ring.GROW));
        }
        for (int i = 0; i < 3; i++) {
            reader.take();
        }
        assertThrows(ProtocolException.class, reader::take);
    }

    @ParameterizedTest
    @ValueSource(longs = {-64, 1, Ring.INITIAL_SIZE, 1L << 32})
    void impossibleProgressIsRefused(long progress) {
        segment.memory.putLong(Segment.progressIndex(Segment.DIALLER), progress);
        RingWriter writer = new RingWriter(segment, Segment.DIALLER, MAX_SIZE);
        assertThrows(ProtocolException.class, () -> writer.write(ByteBuffer.allocate(MAX_SIZE)));
    }

    @Test
    void aFileOfAnotherSizeIsNotMapped() throws IOException {
        Path odd = Files.write(file.resolveSibling("odd"), new byte[100_000]);
        assertThrows(ProtocolException.class, () -> Segment.open(odd));
    }
}
