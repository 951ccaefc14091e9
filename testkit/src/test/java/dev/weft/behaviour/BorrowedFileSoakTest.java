package dev.weft.behaviour;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded runs that overwrite each range as soon as its future completes, through stalls, pauses, cuts, and a close or an abort. */
class BorrowedFileSoakTest extends RailsFixture {
    private static final int RANGES = 8;
    private static final int LONGEST = 1 << 20;

    private record Sent(int size, byte filling, CompletableFuture<Void> future) {}

    private final List<Sent> sent = new ArrayList<>();
    private final boolean[] isLent = new boolean[RANGES];
    private final List<String> wrong = new ArrayList<>();
    private SplittableRandom random;
    private FileChannel file;
    private int delivered;

    static LongStream seeds() {
        return LongStream.range(0, Boolean.getBoolean("soak") ? 300 : 4);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachArrivesAsItWasSentOrFails(long seed, @TempDir Path folder) throws IOException {
        random = new SplittableRandom(seed);
        try (FileChannel opened = FileChannel.open(Files.createFile(folder.resolve("data")), READ, WRITE)) {
            file = opened;
            start();
            for (int round = 0; round < 6; round++) {
                keepSending(random.nextInt(20, 300));
                disturb();
            }
            keepSending(random.nextInt(20, 300));
            end();
        }
        peer = world.await(world.client.connect(Cables.EVERYWHERE, world.atClient)); // The fixture closes it.
    }

    private void start() {
        for (Cable cable : cables.all) {
            cable.bytesPerSecond = RATE >> random.nextInt(3);
            cable.delayNanos = random.nextInt(3) * 5_000_000L;
        }
        serve(Cables.EVERYWHERE, "receive-window=" + (64 << random.nextInt(8)) + "KiB");
        connect("max-lanes=" + random.nextInt(1, 3));
        world.run(50);
        world.atServer.buffers = (from, size) -> random.nextBoolean() ? null : ByteBuffer.allocate(size);
        world.atServer.alsoOnMessage = (from, message) -> {
            Sent expected = sent.get(delivered++);
            if (!Arrays.equals(filled(expected.size, expected.filling), world.atServer.messages.remove(0))) {
                wrong.add("message " + delivered + " of " + expected.size + " bytes");
            }
        };
    }

    private void disturb() {
        Cable cable = cables.get(random.nextInt(2));
        int millis = random.nextInt(1200);
        switch (random.nextInt(5)) {
            case 0 -> world.stopped.add(world.server);
            case 1 -> world.accepted().pause();
            case 2 -> cable.unplug();
            case 3 -> cable.breakLinks();
            default -> cable.passesToListener = false;
        }
        keepSending(millis);
        world.stopped.clear();
        world.accepted().resume();
        cable.plugIn();
    }

    private void end() {
        Connection accepted = world.accepted();
        boolean aborts = random.nextBoolean();
        world.stopped.add(world.server);
        keepSending(random.nextInt(50));
        if (aborts) {
            peer.abort("enough");
            world.until(peer.closed()::isDone);
        } else {
            peer.close();
            world.run(random.nextInt(1000));
        }
        world.stopped.clear();
        world.until(() -> peer.closed().isDone() && accepted.closed().isDone());
        assertEquals(List.of(), wrong);
        assertEquals(aborts, peer.closed().isCompletedExceptionally());
        for (int i = 0; i < sent.size(); i++) {
            CompletableFuture<Void> future = sent.get(i).future;
            assertTrue(future.isDone(), "future " + i);
            assertFalse(!aborts && future.isCompletedExceptionally(), "future " + i);
        }
        assertTrue(aborts || delivered == sent.size(), delivered + " of " + sent.size() + " were delivered");
        world.awaitNoMemory();
    }

    private void keepSending(int millis) {
        for (int i = 0; i < millis; i++) {
            int range = random.nextInt(RANGES);
            if (!isLent[range]) {
                send(range, random.nextInt(1, LONGEST >> random.nextInt(7)));
            }
            world.run(1);
        }
    }

    private void send(int range, int size) {
        long position = (long) range * LONGEST;
        byte filling = (byte) (1 + sent.size() % 255);
        write(position, filled(size, filling));
        isLent[range] = true;
        CompletableFuture<Void> future = peer.sendBorrowed(file, position, size);
        sent.add(new Sent(size, filling, future));
        future.whenComplete((done, failure) -> {
            write(position, new byte[size]);
            isLent[range] = false;
        });
    }

    private void write(long position, byte[] bytes) {
        try {
            file.write(ByteBuffer.wrap(bytes), position);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] filled(int size, byte filling) {
        byte[] bytes = new byte[size];
        Arrays.fill(bytes, filling);
        return bytes;
    }
}
