package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.weft.spi.MemoryAllocator.Memory;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class SharedBlockTest {
    private static final int SIZE = 1 << 20;

    private final BlockBudget budget = new BlockBudget(SIZE, 2, SIZE);

    @Test
    void aViewKeepsAClosedBlockAndItsPartOfTheBudget() {
        ByteBuffer view = viewOfClosedBlock();
        assertEquals(Optional.empty(), SharedBlock.allocate(SIZE, budget));
        assertEquals(42, view.getLong(0));
    }

    @Test
    void closedBlocksMakeRoomForNewOnes() {
        for (int i = 0; i < 3; i++) {
            assertEquals(42, viewOfClosedBlock().getLong(0));
        }
    }

    @Test
    void tooManyBlocksOrBytesAreDeclined() {
        assertEquals(Optional.empty(), SharedBlock.allocate(Long.MAX_VALUE, budget));
        Memory first = SharedBlock.allocate(1, budget).orElseThrow();
        Memory second = SharedBlock.allocate(1, budget).orElseThrow();
        assertEquals(Optional.empty(), SharedBlock.allocate(1, budget));
        first.close();
        second.close();
    }

    @Test
    void aBlockCannotBeTruncated() throws IOException {
        SharedBlock block = (SharedBlock) SharedBlock.allocate(SIZE, budget).orElseThrow();
        try (RandomAccessFile file = new RandomAccessFile("/proc/self/fd/" + block.file.descriptor(), "rw")) {
            assertThrows(IOException.class, () -> file.setLength(0));
            assertEquals(0, block.segments().get(0).get(SIZE - 1));
        } finally {
            block.close();
        }
    }

    private ByteBuffer viewOfClosedBlock() {
        Memory block = SharedBlock.allocate(SIZE, budget).orElseThrow();
        ByteBuffer view = block.segments().get(0).slice(8, 64).duplicate().putLong(0, 42);
        block.close();
        return view.asReadOnlyBuffer();
    }
}
