package dev.weft.shm;

import static dev.weft.shm.Loop.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Access;
import dev.weft.shm.Loop.End;
import dev.weft.spi.Allocation;
import dev.weft.spi.MemoryAllocator.Memory;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.spi.RemoteMemoryLink.Exposure;
import dev.weft.spi.RemoteMemoryLink.Window;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class MappedWindowsTest {
    private static final int SIZE = 4 << 20;

    @TempDir
    Path directory;

    private Loop server;
    private Loop client;
    private RemoteMemoryLink owner;
    private RemoteMemoryLink peer;
    private Memory block;
    private ByteBuffer bytes;
    private Exposure exposure;
    private byte[] descriptor;

    @BeforeEach
    void connect() throws IOException {
        server = new Loop(directory);
        client = new Loop(directory);
        server.listen("shm://owner");
        End end = client.dial("shm://owner");
        until(() -> end.connected, server, client);
        owner = (RemoteMemoryLink) server.accepted.get(0).link;
        peer = (RemoteMemoryLink) end.link;
        block = server.transport.allocate(SIZE).orElseThrow();
        bytes = block.segments().get(0);
    }

    @AfterEach
    void close() throws IOException {
        client.close();
        server.close();
        block.close();
    }

    @Test
    void aWindowReachesItsOwnRangeAndNoMore() throws IOException {
        Window window = open(70_001, 10, Access.READ_WRITE);
        assertTrue(put(window, 2, ByteBuffer.allocate(8).putLong(0, 42)).await());
        assertEquals(42, bytes.getLong(70_003));
        assertFalse(put(window, 3, ByteBuffer.allocate(8)).await());
        assertFalse(put(window, -1, ByteBuffer.allocate(8)).await());
        ByteBuffer into = ByteBuffer.allocateDirect(8);
        assertTrue(get(window, 2, into).await());
        assertEquals(42, into.getLong(0));
    }

    @Test
    void aWindowHasOnlyItsRight() throws IOException {
        assertFalse(put(open(0, 8, Access.READ), 0, ByteBuffer.allocate(8)).await());
        assertEquals(List.of("r--s", "rw-s"), mappingsOfBlock());
        assertFalse(get(open(0, 8, Access.WRITE), 0, ByteBuffer.allocate(8)).await());
        peer.close();
        assertEquals(List.of("rw-s"), mappingsOfBlock());
    }

    @Test
    void aRevokedWindowStaysShutWhenItsSlotIsUsedAgain() throws IOException {
        Window old = open(0, 8, Access.WRITE);
        assertTrue(exposure.revoke().isDone());
        Window next = open(8, 8, Access.WRITE);
        assertFalse(put(old, 0, ByteBuffer.allocate(8).putLong(0, 1)).await());
        assertTrue(put(next, 0, ByteBuffer.allocate(8).putLong(0, 2)).await());
        assertEquals(List.of(0L, 2L), List.of(bytes.getLong(0), bytes.getLong(8)));
    }

    @Test
    void aLargePutLetsOthersPassAndStopsWhenTheOwnerClosesTheLink() throws IOException {
        Window window = open(0, SIZE, Access.READ_WRITE);
        Outcome large =
                put(window, 0, ByteBuffer.allocate(SIZE).put(0, (byte) 1).put(SIZE - 1, (byte) 1));
        assertTrue(get(window, 0, ByteBuffer.allocate(1)).await());
        assertNull(large.isDone);
        assertFalse(client.port.arm());
        owner.close();
        assertTrue(exposure.revoke().isDone());
        client.port.poll();
        assertEquals(false, large.isDone);
        assertEquals(List.of(1, 0), List.of((int) bytes.get(0), (int) bytes.get(SIZE - 1)));
    }

    @Test
    void aBufferThatFaultsIsDeclined(@TempDir Path folder) throws IOException {
        Window window = open(0, SIZE, Access.READ_WRITE);
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve("file").toFile(), "rw")) {
            ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            file.setLength(0);
            // Often enough to meet compiled code too.
            for (int i = 0; i < 3000; i++) {
                ByteBuffer part = mapped.slice(0, 1 << (i % 17));
                assertFalse(get(window, 0, part).await());
                assertFalse(put(window, 0, part).await());
                assertTrue(put(window, 0, ByteBuffer.allocate(8)).await());
            }
        }
    }

    @Test
    void otherMemoryAndTooManyRegionsAreDeclined() {
        MemoryRange plain = new MemoryRange(List.of(ByteBuffer.allocateDirect(8)), null, 0, false);
        assertEquals(Optional.empty(), owner.expose(plain, Access.READ, ready -> {}));
        for (int i = 0; i < Gate.SLOTS; i++) {
            exposure = expose(0, 8, Access.READ).orElseThrow();
        }
        assertEquals(Optional.empty(), expose(0, 8, Access.READ));
        assertTrue(exposure.revoke().isDone());
        assertTrue(expose(0, 8, Access.READ).isPresent());
    }

    @Test
    void aDescriptorThatIsWrongOrStaleOpensNothing() throws IOException {
        assertTrue(expose(8, 8, Access.READ).isPresent());
        assertThrows(IOException.class, () -> peer.attach(new byte[3], 8, Access.READ));
        assertThrows(IOException.class, () -> peer.attach(descriptor, Long.MAX_VALUE, Access.READ));
        assertEquals(Optional.empty(), peer.attach(descriptor, SIZE, Access.READ));
        block.close();
        block = server.transport.allocate(SIZE).orElseThrow();
        assertEquals(Optional.empty(), peer.attach(descriptor, 8, Access.READ));
    }

    private List<String> mappingsOfBlock() throws IOException {
        String name = "memfd:weft-%016x".formatted(((SharedBlock) block).file.id());
        List<String> rights = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            if (line.contains(name)) {
                rights.add(line.split(" ", -1)[1]);
            }
        }
        return rights.stream().sorted().toList();
    }

    private Optional<Exposure> expose(int offset, int size, Access access) {
        MemoryRange range = new MemoryRange(List.of(bytes.slice(offset, size)), new Allocated(block), offset, false);
        return owner.expose(range, access, ready -> descriptor = ready);
    }

    private Window open(int offset, int size, Access access) throws IOException {
        exposure = expose(offset, size, access).orElseThrow();
        return peer.attach(descriptor, size, access).orElseThrow();
    }

    private Outcome get(Window window, long offset, ByteBuffer into) {
        Outcome outcome = new Outcome();
        window.read(offset, into, outcome);
        return outcome;
    }

    private Outcome put(Window window, long offset, ByteBuffer from) {
        Outcome outcome = new Outcome();
        window.write(offset, from, outcome);
        return outcome;
    }

    private record Allocated(Memory source) implements Allocation {
        @Override
        public List<ByteBuffer> segments() {
            return source.segments();
        }

        @Override
        public void whenClosed(Runnable action) {}
    }

    private final class Outcome implements RemoteMemoryLink.Completion {
        Boolean isDone;

        /** Runs only the peer's end, since the owner's worker has no part in an access. */
        boolean await() {
            for (int i = 0; i < 100 && isDone == null; i++) {
                client.port.poll();
            }
            return isDone;
        }

        @Override
        public void onDone() {
            isDone = true;
        }

        @Override
        public void onDeclined() {
            isDone = false;
        }
    }
}
