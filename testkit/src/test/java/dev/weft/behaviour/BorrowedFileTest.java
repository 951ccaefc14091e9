package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A borrowed file is read for as long as its message is under way. */
class BorrowedFileTest extends RailsFixture {
    private static final int LENT = 100_000;

    private final byte[] content = message(8 << 20);
    private FileChannel file;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        file = FileChannel.open(Files.write(folder.resolve("data"), content), READ, WRITE);
        connect("max-lanes=1");
    }

    @Test
    void aFailoverRepeatsFromTheFile() throws IOException {
        Cable cable = cables.get(peer.path().localDevice().charAt(3) - '0');
        cable.cutAfter(300_000, cable::unplug);
        world.await(peer.sendBorrowed(file, 0, content.length));
        file.close();
        world.closeAndCheck(peer);
        assertEquals(1, peer.counters().failovers());
        assertEquals(1, world.atServer.messages.size());
        assertArrayEquals(content, world.atServer.messages.get(0));
    }

    private long fromPages() {
        return cables.all.stream().mapToLong(cable -> cable.fromPages).sum();
    }

    /** Sends a message's pages to a peer that has stopped, after a first message that lets the link prove itself. */
    private CompletableFuture<Void> lendToStoppedPeer() {
        world.await(peer.sendBorrowed(file, 0, 2 << 20));
        world.atServer.messages.clear();
        world.stopped.add(world.server);
        long before = fromPages();
        CompletableFuture<Void> sent = peer.sendBorrowed(file, 0, LENT);
        world.run(5);
        assertEquals(LENT, fromPages() - before);
        return sent;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5000})
    void aPeerThatLagsNeverDeliversWhatWasWrittenAfterAnAbort(int millis) throws IOException {
        CompletableFuture<Void> sent = lendToStoppedPeer();
        peer.abort("enough");
        world.failure(sent, ErrorCode.ABORTED, "enough");
        file.write(ByteBuffer.allocate(LENT), 0);
        world.run(millis);
        world.stopped.clear();
        world.failure(world.accepted().closed(), ErrorCode.PEER_ABORTED, "enough");
        assertEquals(List.of(), world.atServer.messages);
        peer = world.await(world.client.connect(Cables.EVERYWHERE, world.atClient)); // The fixture closes it.
    }

    @Test
    void aPeerThatIsTakenForGoneNeverDeliversWhatWasWrittenAfterwards() throws IOException {
        // A message that waits for the application keeps the connection open after its sends have failed.
        peer.pause();
        world.await(world.accepted().sendBorrowed(ByteBuffer.allocate(1)));
        CompletableFuture<Void> sent = lendToStoppedPeer();
        cables.all.forEach(Cable::reject);
        world.failure(sent, ErrorCode.PEER_GONE, "refused");
        file.write(ByteBuffer.allocate(LENT), 0);
        world.stopped.clear();
        peer.resume();
        world.failure(world.accepted().closed(), ErrorCode.PEER_GONE, "gone");
        assertEquals(List.of(), world.atServer.messages);
        assertEquals(1, world.atClient.messages.size());
        cables.all.forEach(Cable::plugIn);
        peer = world.await(world.client.connect(Cables.EVERYWHERE, world.atClient)); // The fixture closes it.
    }

    @Test
    void aPeerThatLagsAsksForTheMessageAgain() {
        CompletableFuture<Void> sent = lendToStoppedPeer();
        world.run(800);
        world.stopped.clear();
        world.await(sent);
        assertEquals(0, peer.counters().failovers());
        assertEquals(1, world.atServer.messages.size());
        assertArrayEquals(Arrays.copyOf(content, LENT), world.atServer.messages.get(0));
    }

    @ParameterizedTest
    @ValueSource(longs = {RATE, RATE / 40})
    void aStreamOfThemGoesAtTheLinksRate(long rate) {
        cables.all.forEach(cable -> cable.bytesPerSecond = rate);
        int count = (int) (3 * rate / LENT);
        int[] counts = new int[2];
        long millis = world.until(() -> {
            for (; counts[0] < count && counts[0] - counts[1] < 20; counts[0]++) {
                peer.sendBorrowed(file, 0, LENT).thenRun(() -> counts[1]++);
            }
            world.atServer.messages.clear();
            return counts[1] == count;
        });
        assertAtMost(3100, millis);
        assertAtLeast(rate == RATE ? 0.9 * count * LENT : 0, fromPages());
    }

    @Test
    void closingItMidwayFailsTheConnection() throws IOException {
        CompletableFuture<Void> sent = peer.sendBorrowed(file, 0, content.length);
        world.run(5);
        file.close();
        world.failure(sent, ErrorCode.BAD_BUFFER, "of the file");
        assertEquals(List.of(), world.atServer.messages);
        peer = world.await(world.client.connect(Cables.EVERYWHERE, world.atClient)); // The fixture closes it.
    }
}
