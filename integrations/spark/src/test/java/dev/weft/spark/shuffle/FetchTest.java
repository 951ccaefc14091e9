package dev.weft.spark.shuffle;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.codahale.metrics.Counter;
import dev.weft.Connection;
import dev.weft.Payload;
import dev.weft.spark.shuffle.Protocol.Piece;
import dev.weft.spark.shuffle.Rig.Task;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.util.TransportConf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FetchTest {
    private static final int MIB = 1 << 20;
    private static final int PART = Protocol.PART_SIZE;

    @TempDir
    Path folder;

    private Rig rig;

    private final class Downloads implements DownloadFileManager {
        final List<File> files = new CopyOnWriteArrayList<>();
        Path place = folder;
        boolean isTaskRunning = true;

        @Override
        public synchronized DownloadFile createTempFile(TransportConf conf) {
            File file = place.resolve("download" + files.size()).toFile();
            files.add(file);
            return new SimpleDownloadFile(file, conf);
        }

        @Override
        public boolean registerTempFileToClean(DownloadFile file) {
            return isTaskRunning;
        }

        long left() {
            return files.stream().filter(File::exists).count();
        }
    }

    private void open() throws IOException {
        rig = new Rig(folder, "tcp", "120s");
    }

    @AfterEach
    void nothingIsHeld() throws IOException {
        try {
            rig.awaitNothingHeld();
        } finally {
            rig.close();
        }
    }

    private void assertComplete(Task task, String[] names) {
        task.done.join();
        assertEquals(List.of(), task.failures);
        assertEquals(names.length, task.told.size());
        for (String name : names) {
            assertArrayEquals(rig.contents.get(name), task.received.get(name), name);
        }
    }

    /** Runs {@code fault} in the middle of a fetch. */
    private void atRead(int number, Runnable fault) {
        AtomicInteger reads = new AtomicInteger();
        rig.beforeRead = () -> {
            if (reads.incrementAndGet() == number) {
                fault.run();
            }
        };
    }

    private void breakConnections() {
        for (Connection connection : rig.serverNode.connections()) {
            connection.abort("the test says so");
            connection.closed().handle((ignored, failure) -> null).join();
        }
    }

    @ParameterizedTest
    @CsvSource({"tcp,false", "tcp,true", "shm,false", "shm,true"})
    void blocksOfEverySizeArrive(String transport, boolean toDisk) throws IOException {
        rig = new Rig(folder, transport, "120s");
        int inReply = Protocol.MAX_REPLY_SIZE - Piece.BYTES - Long.BYTES;
        List<String[]> fetches = List.of(
                rig.add(0),
                rig.add(inReply),
                rig.add(inReply + 1),
                rig.add(0, PART, 0, 0, 1, PART - 1, PART + 1, 0),
                rig.add(Protocol.GOOD_PIECE_SIZE, 0, 0, Protocol.GOOD_PIECE_SIZE, 0),
                rig.add(17 * MIB + 3),
                rig.add(new SplittableRandom(1)
                        .ints(Protocol.MAX_BLOCKS + 9, 0, 5000)
                        .toArray()));
        Downloads downloads = toDisk ? new Downloads() : null;
        List<Task> tasks =
                fetches.stream().map(names -> rig.fetch(names, downloads)).toList();
        for (int i = 0; i < tasks.size(); i++) {
            assertComplete(tasks.get(i), fetches.get(i));
        }
        assertEquals(List.of(), rig.leftToSpark);
        assertEquals(transport, rig.clientNode.connections().get(0).path().transport());
        if (toDisk) {
            assertEquals(rig.contents.size(), downloads.left());
        }
    }

    @Test
    void peersThatNeverReleaseTheirSlotsStopNoOther() throws IOException {
        open();
        String[] names = rig.add(MIB, 77);
        List<Connection> stopped = new ArrayList<>();
        while (rig.slotsInUse() < Slots.COUNT) {
            Connection peer = rig.clientNode
                    .connect(rig.entry.address(), (from, message) -> {})
                    .join();
            stopped.add(peer);
            boolean isRefused = false;
            for (int stream = 0; !isRefused; stream++) {
                byte[] request = Protocol.open(stream, Protocol.MAX_PIECE_SIZE, rig.entry.token(), List.of(names));
                try (Payload reply = peer.call(request, Duration.ofSeconds(30)).join()) {
                    isRefused = Piece.read(reply).isInReply();
                }
            }
        }
        assertTrue(stopped.size() > 4, "one peer can take most of the slots");
        assertComplete(rig.fetch(names, null), names);
        assertEquals(List.of(), rig.leftToSpark);
        stopped.forEach(peer -> peer.abort("done"));
    }

    @ParameterizedTest
    @CsvSource({"false", "true"})
    void aBrokenConnectionIsRetriedAndEachBlockComesOnce(boolean toDisk) throws IOException {
        open();
        String[] names = rig.add(100, 3 * MIB, 24 * MIB, 100);
        atRead(4, this::breakConnections);
        Downloads downloads = new Downloads();
        assertComplete(rig.fetch(names, toDisk ? downloads : null), names);
        assertEquals(toDisk ? names.length : 0, downloads.left());
        assertEquals(List.of(), rig.leftToSpark);
    }

    @Test
    void aFetchAfterAnIdleConnectionHasClosedWaitsForANewOne() throws IOException {
        open();
        String[] names = rig.add(100);
        assertComplete(rig.fetch(names, null), names);
        Connection idle = rig.clientNode.connections().get(0);
        idle.close().join();
        CompletableFuture.runAsync(() -> {}, idle.worker()).join();
        assertComplete(rig.fetch(names, null), names);
        assertEquals(List.of(), rig.leftToSpark);
    }

    @Test
    void aHostThatDiedBeforeItWasDialledDoesNotCostTheConnectTimeOut() throws IOException {
        open();
        String[] names = rig.add(100);
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            rig.entry = new Directory.Entry("tcp://127.0.0.1:" + silent.getLocalPort(), rig.entry.token());
            rig.sparksPort.close();
            assertInstanceOf(
                    IOException.class,
                    rig.fetch(names, null).done.join().failures.get(0));
            assertEquals(List.of(), rig.leftToSpark);
        }
    }

    @ParameterizedTest
    @CsvSource({"false", "true"})
    void aSilentPeerThatWasDialledAheadIsAwaitedOnlyIfSparksPortAnswers(boolean answers) throws IOException {
        open();
        String[] names = rig.add(100);
        rig.client.connectAhead();
        Rig.await("no peer was dialled", () -> !rig.clientNode.connections().isEmpty());
        Connection ahead = rig.clientNode.connections().get(0);
        CompletableFuture.runAsync(() -> {}, ahead.worker()).join();
        CompletableFuture<Void> woken = new CompletableFuture<>();
        rig.serverNode.workers().get(0).execute(woken::join);
        try {
            if (answers) {
                Task task = rig.fetch(names, null);
                rig.sparksPort.setSoTimeout(30_000);
                rig.sparksPort.accept().close();
                woken.complete(null);
                assertComplete(task, names);
                assertFalse(ahead.closed().isDone());
            } else {
                rig.sparksPort.close();
                Task task = rig.fetch(names, null)
                        .done
                        .orTimeout(30, TimeUnit.SECONDS)
                        .join();
                assertInstanceOf(IOException.class, task.failures.get(0));
            }
        } finally {
            woken.complete(null);
        }
    }

    @Test
    void theWarmUpCountsNothingAndPeersAreDialledAhead() throws IOException {
        open();
        rig.client.warmUp(rig.entry).join();
        rig.metrics.getCounters().forEach((name, counter) -> assertEquals(0, counter.getCount(), name));
        Rig.await(
                "the warm-up stays connected",
                () -> rig.serverNode.connections().isEmpty());

        rig.client.connectAhead();
        Rig.await(
                "no peer was dialled",
                () -> rig.clientNode.connections().size() == 1
                        && rig.serverNode.connections().size() == 1);
        assertEquals(
                rig.serverNode.workers().get(0),
                rig.serverNode.connections().get(0).worker());
        assertEquals(
                rig.clientNode.workers().get(1),
                rig.clientNode.connections().get(0).worker());
    }

    @Test
    void aBlockThatOutgrowsTheLastingBuffersTakesSparksPoolToo() throws IOException {
        open();
        String[] names = rig.add((Buffers.COUNT + 3) * PART);
        assertComplete(rig.fetch(names, null), names);
        assertEquals(List.of(), rig.leftToSpark);
    }

    @Test
    void aDeadExecutorFailsTheRestAndIsNotLeftToSpark() throws IOException {
        open();
        String[] names = rig.add(100, 20 * MIB, 100);
        atRead(3, () -> {
            rig.isDead = true;
            rig.listener.close();
            breakConnections();
        });
        Task task = rig.fetch(names, null).done.join();
        assertEquals(2, task.failures.size());
        assertTrue(task.failures.get(0).getMessage().contains("is dead"), task.failures::toString);
        assertEquals(List.of(), rig.leftToSpark);
    }

    @Test
    void aSilentExecutorIsGivenUpAsSoonAsTheDriverDoes() throws IOException {
        open();
        String[] names = rig.add(100);
        assertComplete(rig.fetch(names, null), names);
        CompletableFuture<Void> woken = new CompletableFuture<>();
        rig.serverNode.workers().get(0).execute(woken::join);
        try {
            rig.isDead = true;
            assertEquals(
                    1,
                    rig.fetch(names, null)
                            .done
                            .orTimeout(30, TimeUnit.SECONDS)
                            .join()
                            .failures
                            .size());
        } finally {
            woken.complete(null);
        }
    }

    @Test
    void aHostThatRefusesFailsTheFetchOnceTheRetriesAreUsed() throws IOException {
        open();
        String[] names = rig.add(20 * MIB);
        rig.sparksPort.close();
        atRead(2, () -> {
            rig.listener.close();
            breakConnections();
        });
        assertInstanceOf(
                IOException.class, rig.fetch(names, null).done.join().failures.get(0));
        assertEquals(List.of(), rig.leftToSpark);
    }

    @Test
    void aDiskThatHangsCostsOneTimeOut() throws IOException {
        rig = new Rig(folder, "tcp", "1s");
        String[] names = rig.add(9 * MIB);
        CompletableFuture<Void> woken = new CompletableFuture<>();
        atRead(2, woken::join);
        try {
            assertComplete(rig.fetch(names, null), names);
        } finally {
            woken.complete(null);
        }
    }

    @Test
    void whatTheServerCannotReadIsLeftToSpark() throws IOException {
        open();
        String[] first = rig.add(MIB);
        String[] lost = rig.add(3 * MIB);
        Files.write(
                ((FileSegmentManagedBuffer) rig.blocks.get(lost[0])).getFile().toPath(), new byte[MIB + 5]);
        String[] names = {first[0], lost[0]};
        assertComplete(rig.fetch(names, null), names);
        assertTrue(rig.leftToSpark.contains(lost[0]));
    }

    @Test
    void anUndeclaredExceptionOfSparksIsLeftToSparkToo() throws IOException {
        open();
        String[] names = rig.add(100);
        rig.blocks.clear();
        assertComplete(rig.fetch(names, null), names);
        assertEquals(List.of(names), rig.leftToSpark);
    }

    @Test
    void aWrongTokenGetsNothing() throws IOException {
        open();
        String[] names = rig.add(100, MIB);
        rig.entry = new Directory.Entry(rig.entry.address(), new byte[Protocol.TOKEN_SIZE]);
        assertComplete(rig.fetch(names, null), names);
        assertEquals(List.of(names), rig.leftToSpark);
        assertEquals(0, rig.metrics.counter("bytesServed").getCount());
    }

    @ParameterizedTest
    @CsvSource({"false", "true"})
    void aPeerWithoutAListenerIsLeftToSpark(boolean isRegistered) throws IOException {
        open();
        String[] names = rig.add(100, MIB);
        rig.listener.close();
        rig.entry = isRegistered ? rig.entry : null;
        assertComplete(rig.fetch(names, null), names);
        assertEquals(List.of(names), rig.leftToSpark);
    }

    @Test
    void aFetchToDiskStopsOnceItsTaskHasEnded() throws IOException {
        open();
        int[] sizes = new int[24];
        Arrays.fill(sizes, MIB);
        Downloads downloads = new Downloads();
        downloads.isTaskRunning = false;
        Task task = rig.fetch(rig.add(sizes), downloads);
        Rig.await("the file stays", () -> !task.told.isEmpty() && downloads.left() == 0);
        rig.awaitNothingHeld();
        assertEquals(1, downloads.files.size());
        assertTrue(rig.metrics.counter("bytesServed").getCount() < 24L * MIB);
    }

    @Test
    void fetchesToAStalledDiskHoldAtMost20Mib() throws IOException {
        open();
        String[] names = rig.add(9 * MIB);
        Downloads downloads = new Downloads();
        List<Task> tasks;
        synchronized (downloads) {
            tasks = Stream.generate(() -> rig.fetch(names, downloads)).limit(4).toList();
            Counter served = rig.metrics.counter("bytesServed");
            Rig.await("the window does not fill", () -> served.getCount() >= 14 * MIB && rig.slotsInUse() == 0);
            assertTrue(served.getCount() <= 20 * MIB, () -> served.getCount() + " bytes");
        }
        tasks.forEach(task -> assertComplete(task, names));
    }

    @Test
    void aDownloadThatCannotBeWrittenFailsItsBlocksAndNoOther() throws IOException {
        open();
        String[] names = rig.add(20 * MIB, 100);
        Downloads downloads = new Downloads();
        downloads.place = folder.resolve("missing");
        Task task = rig.fetch(names, downloads).done.join();
        assertEquals(2, task.failures.size());
        task.failures.forEach(failure -> assertInstanceOf(IOException.class, failure));
        assertComplete(rig.fetch(names, null), names);
    }
}
