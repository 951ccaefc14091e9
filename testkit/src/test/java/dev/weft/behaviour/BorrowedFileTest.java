package dev.weft.behaviour;

import static dev.weft.behaviour.World.message;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.weft.ErrorCode;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A borrowed file is read for as long as its message is under way. */
class BorrowedFileTest extends RailsFixture {
    private final byte[] content = message(8 << 20);
    private FileChannel file;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        file = FileChannel.open(Files.write(folder.resolve("data"), content));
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

    @Test
    void anAbortGivesItBackOnlyOnceThePeerHasReadWhatWasSent() throws IOException {
        world.stopped.add(world.server);
        CompletableFuture<Void> sent = peer.sendBorrowed(file, 0, 100_000);
        world.run(5);
        peer.abort("enough");
        world.run(100);
        assertFalse(sent.isDone(), "sendfile would still be using the file's pages");
        world.stopped.clear();
        world.failure(sent, ErrorCode.ABORTED, "enough");
        file.close();
        peer = world.await(world.client.connect(Cables.EVERYWHERE, world.atClient)); // The fixture closes it.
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
