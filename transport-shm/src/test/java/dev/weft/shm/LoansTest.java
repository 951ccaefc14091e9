package dev.weft.shm;

import static dev.weft.shm.Loop.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.shm.Loop.End;
import dev.weft.spi.BorrowingLink;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages by reference. The rings here hold 64 KiB, so a write that takes a whole block has lent it. */
@EnabledOnOs(OS.LINUX)
class LoansTest {
    private static final int SIZE = 1 << 20;
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    @TempDir
    Path directory;

    private final byte[] content = new byte[SIZE];
    private Loop server;
    private Loop client;
    private BorrowingLink link;
    private End receiver;
    private SharedBlock block;
    private ByteBuffer bytes;

    @BeforeEach
    void connect() throws IOException {
        server = new Loop(directory);
        client = new Loop(directory);
        server.listen("shm://receiver");
        End end = client.dial("shm://receiver");
        until(() -> end.connected, server, client);
        link = (BorrowingLink) end.link;
        receiver = server.accepted.get(0);
        block = (SharedBlock) client.transport.allocate(SIZE).orElseThrow();
        new SplittableRandom(1).nextBytes(content);
        bytes = block.segments().get(0).duplicate().put(0, content);
    }

    @AfterEach
    void close() throws IOException {
        client.close();
        server.close();
        block.close();
        assertFalse(isMappedByReceiver());
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "direct", "truncated"})
    void aLoanKeepsItsPlaceInTheStreamWhateverTheTarget(String target) throws IOException {
        offer();
        try (RandomAccessFile file =
                new RandomAccessFile(directory.resolve("file").toFile(), "rw")) {
            ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 100_000);
            file.setLength(target.equals("truncated") ? 0 : 100_000);
            receiver.target = target.equals("none") ? null : mapped;
        }
        ByteBuffer body = bytes.slice(1, SIZE - 2).position(2);
        link.writeBorrowed(ByteBuffer.wrap(content, 0, 3), body);
        assertFalse(body.hasRemaining());
        link.write(ByteBuffer.wrap(content, SIZE - 1, 1));
        until(() -> receiver.received.size() == SIZE, server);
        assertEquals(bytes, ByteBuffer.wrap(receiver.received.toByteArray()));
    }

    @Test
    void nothingIsDeliveredThatTheSenderMayHaveChangedAfterClosing() throws IOException {
        offer();
        link.writeBorrowed(NOTHING, bytes.duplicate());
        receiver.beforeReading = () -> {
            link.close();
            bytes.put(0, new byte[SIZE]);
        };
        until(() -> receiver.failure != null, server);
        assertInstanceOf(EOFException.class, receiver.failure);
        byte[] received = receiver.received.toByteArray();
        assertTrue(received.length > 0 && Arrays.equals(received, Arrays.copyOf(content, received.length)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReceiverMayCloseInTheMiddleOfALoan(boolean whenAskedForATarget) throws IOException {
        offer();
        link.writeBorrowed(NOTHING, bytes.duplicate());
        if (whenAskedForATarget) {
            receiver.beforeTarget = receiver.link::close;
        } else {
            receiver.beforeReading = receiver.link::close;
        }
        until(() -> server.port.polledLinks() == 0, server);
        assertEquals(whenAskedForATarget, receiver.received.size() == 0);
        assertNull(receiver.failure);
    }

    @Test
    void otherMemoryAndABlockThatThePeerCannotMapTakeTheRing() throws IOException {
        link.writeBorrowed(NOTHING, bytes.slice(0, Lender.SMALLEST_LOAN));
        block.close();
        until(() -> receiver.received.size() > 0, server);
        assertFalse(isMappedByReceiver());
        ByteBuffer plain = ByteBuffer.allocateDirect(SIZE);
        link.writeBorrowed(NOTHING, plain);
        assertTrue(plain.position() > 0 && plain.hasRemaining());
        assertNull(receiver.failure);
    }

    @Test
    void aBlockThatIsNoLongerSentFromIsUnmappedAndCanBeOfferedAgain() throws IOException {
        offer();
        for (int i = 0; i < 6; i++) {
            for (Loop loop : new Loop[] {client, server}) {
                loop.now += Math.min(ShmPort.SWEEP_NANOS, loop.port.nanosUntilDeadline());
                loop.pass();
                loop.pass();
            }
        }
        assertFalse(isMappedByReceiver());
        assertEquals(Long.MAX_VALUE, client.port.nanosUntilDeadline());
        offer();
    }

    @Test
    void aLoanOutsideWhatWasOfferedIsRefused() throws IOException {
        try (Segment segment = Segment.create(directory.resolve("rings"), Ring.RESTING_SIZE, false)) {
            segment.sign(Segment.DIALLER);
            Borrower borrower = new Borrower(server.port, segment, Segment.DIALLER);
            borrower.onNote(block.file
                    .encode(note(Notes.OFFER, 0).putLong(1).putLong(SIZE))
                    .clear());
            for (long[] loan : new long[][] {{1, 0, 1}, {-1, 0, 1}, {0, -1, 1}, {0, 1, SIZE}, {0, 0, 0}}) {
                ByteBuffer note =
                        note(Notes.LOAN, (int) loan[0]).putLong(loan[1]).putInt((int) loan[2]);
                assertThrows(ProtocolException.class, () -> borrower.onNote(note.clear()));
            }
            borrower.onNote(note(Notes.LOAN, 0).putLong(0).putInt(SIZE).clear());
            assertTrue(borrower.hasLoan());
            borrower.close();
        }
    }

    private static ByteBuffer note(int kind, int slot) {
        return ByteBuffer.allocate(Ring.NOTE_SIZE).putInt(kind).putInt(slot);
    }

    /** Sends from the block once, which takes the ring and has the receiver map it. */
    private void offer() throws IOException {
        ByteBuffer first = bytes.duplicate();
        link.writeBorrowed(NOTHING, first);
        assertTrue(first.hasRemaining());
        until(() -> receiver.received.size() == first.position(), server, client);
        receiver.received.reset();
        assertTrue(isMappedByReceiver());
    }

    private boolean isMappedByReceiver() throws IOException {
        String name = "memfd:weft-%016x".formatted(block.file.id());
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .anyMatch(line -> line.contains(name) && line.contains(" r--s "));
    }
}
