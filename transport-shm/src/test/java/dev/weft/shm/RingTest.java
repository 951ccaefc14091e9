package dev.weft.shm;

import static dev.weft.shm.RingBudget.FULL_SIZE_RINGS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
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

    private final RingBudget writerBudget = new RingBudget(MAX_SIZE, () -> true);
    private final RingBudget readerBudget = new RingBudget(MAX_SIZE, () -> true);
    private Path file;
    private Segment segment;
    private RingWriter writer;
    private RingReader reader;

    @BeforeEach
    void map(@TempDir Path folder) throws IOException {
        map(folder.resolve("rings"), false);
    }

    private void map(Path rings, boolean isCrowded) throws IOException {
        file = rings;
        segment = Segment.create(file, MAX_SIZE, isCrowded);
        writer = new RingWriter(segment, Segment.DIALLER, writerBudget.newShare(() -> {}));
        reader = new RingReader(segment, Segment.DIALLER, readerBudget.newShare(() -> {}));
    }

    @AfterEach
    void unmap() {
        segment.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 56, 57, 300, 5_000, 40_000, 300_000})
    void anyInterleavingKeepsTheBytesAndNeverStrandsTheWriter(int largestWrite) throws IOException {
        interleave(largestWrite);
        segment.close();
        map(file.resolveSibling("crowded"), true);
        interleave(largestWrite);
    }

    private void interleave(int largestWrite) throws IOException {
        SplittableRandom random = new SplittableRandom(largestWrite);
        byte[] bytes = new byte[Math.max(200_000, largestWrite * 2_000 / (1 + largestWrite / 5_000))];
        random.nextBytes(bytes);
        ByteBuffer source = ByteBuffer.wrap(bytes);
        ByteBuffer copy = ByteBuffer.allocate(bytes.length);
        boolean isBlocked = false;
        List<RingBudget.Share> others = List.of();
        while (copy.hasRemaining()) {
            if (random.nextInt(10) == 0) {
                others.forEach(RingBudget.Share::release);
                others = crowd(random.nextBoolean() ? readerBudget : writerBudget, (1 << random.nextInt(12)) - 1);
            }
            while (random.nextInt(3) == 0) {
                reader.sweep();
                if (writer.sweep() && writer.isGrown() && !isBlocked) {
                    writer.shrink();
                }
            }
            for (int i = random.nextInt(20); i > 0 && !isBlocked; i--) {
                source.limit(Math.min(bytes.length, source.position() + 1 + random.nextInt(largestWrite)));
                int length = source.remaining();
                isBlocked = !writer.write(source);
                if (!isBlocked) {
                    writer.prepare(length);
                }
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
    void aRingGrowsOnlyOnceItsReaderHasAgreed() throws IOException {
        assertEquals(Ring.RESTING_SIZE, fillAndDrain());
        assertEquals(MAX_SIZE, settledCapacity());
    }

    @Test
    void smallMessagesThatAreReadAtOnceAreNeverSplitAtTheRingsEnd() throws IOException {
        for (int i = 0; i < 1000; i++) {
            writer.write(ByteBuffer.allocate(100));
            writer.prepare(100);
            assertEquals(100, reader.take().remaining());
            reader.report();
            if (reader.hasRecord()) {
                assertNull(reader.take());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRingGetsLargeOnlyWithSpaceToSpare(boolean hasSpace) throws IOException {
        int largest = 2 * RingBudget.MODEST_SIZE;
        segment.close();
        segment = Segment.create(file.resolveSibling("large"), largest, false);
        RingBudget budget = new RingBudget(largest, () -> hasSpace);
        writer = new RingWriter(segment, Segment.DIALLER, budget.newShare(() -> {}));
        reader = new RingReader(segment, Segment.DIALLER, budget.newShare(() -> {}));
        assertEquals(hasSpace ? largest : RingBudget.MODEST_SIZE, settledCapacity());
    }

    @Test
    void aRingGrowsOnlyToTheSmallerLimit() throws IOException {
        writer = new RingWriter(segment, Segment.DIALLER, new RingBudget(MAX_SIZE / 2, () -> true).newShare(() -> {}));
        assertEquals(MAX_SIZE / 2, settledCapacity());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBusyRingFollowsItsShareAtEitherEnd(boolean atReader) throws IOException {
        assertEquals(MAX_SIZE, settledCapacity());
        List<RingBudget.Share> others = crowd(atReader ? readerBudget : writerBudget, 4 * FULL_SIZE_RINGS - 1);
        assertEquals(MAX_SIZE / 4, settledCapacity());
        others.forEach(RingBudget.Share::release);
        assertEquals(MAX_SIZE, settledCapacity());
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 1L << 32, 1L << 32 | 8, Ring.RESTING_SIZE - 71, Integer.MAX_VALUE, 0x8000_0000L})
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
    @ValueSource(ints = {Ring.RESTING_SIZE / 2, Ring.RESTING_SIZE + Ring.LINE, 2 * Ring.RESTING_SIZE, MAX_SIZE})
    void shrinkingToAnImpossibleSizeIsRefused(int size) throws IOException {
        int base = segment.ringIndex(Segment.DIALLER);
        segment.memory.putLong(base, Ring.header(0, Ring.GROW));
        segment.memory.putLong(base + Ring.LINE, Ring.header(1, Ring.shrinkTo(size)));
        reader.take();
        assertThrows(ProtocolException.class, reader::take);
    }

    @ParameterizedTest
    @ValueSource(longs = {-64, 1, Ring.RESTING_SIZE, 1L << 32})
    void impossibleProgressIsRefused(long progress) {
        segment.memory.putLong(Segment.progressIndex(Segment.DIALLER), progress);
        assertThrows(ProtocolException.class, () -> writer.write(ByteBuffer.allocate(MAX_SIZE)));
    }

    @Test
    void aFileOfAnotherSizeIsNotMapped() throws IOException {
        Path odd = Files.write(file.resolveSibling("odd"), new byte[100_000]);
        assertThrows(ProtocolException.class, () -> Segment.open(odd, false));
    }

    private static List<RingBudget.Share> crowd(RingBudget budget, int count) {
        List<RingBudget.Share> shares =
                Stream.generate(() -> budget.newShare(() -> {})).limit(count).toList();
        shares.forEach(RingBudget.Share::claim);
        return shares;
    }

    private int settledCapacity() throws IOException {
        for (int i = 0; i < 4; i++) {
            fillAndDrain();
        }
        return fillAndDrain();
    }

    /** Returns what the ring took, rounded up to a power of two. */
    private int fillAndDrain() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(2 * segment.maxRingSize);
        assertFalse(writer.write(bytes));
        while (reader.hasRecord()) {
            reader.take();
            reader.report();
        }
        return 2 * Integer.highestOneBit(bytes.position());
    }
}
