package dev.weft.spark.shuffle;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.codahale.metrics.MetricRegistry;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.Weft;
import io.netty.buffer.PoolArenaMetric;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;

/** A server and a client on loopback. The driver and Spark's own transport are stand-ins. */
final class Rig implements Directory, AutoCloseable {
    final TransportConf conf;
    final MetricRegistry metrics = new MetricRegistry();
    final Map<String, byte[]> contents = new ConcurrentHashMap<>();
    final Map<String, ManagedBuffer> blocks = new ConcurrentHashMap<>();
    final List<String> leftToSpark = new CopyOnWriteArrayList<>();
    final Node serverNode;
    final Node clientNode;
    final Listener listener;
    final ShuffleServer server;
    final ShuffleClient client;
    /** Where Spark's own server would listen. */
    final ServerSocket sparksPort = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

    volatile Entry entry;
    volatile boolean isDead;
    /** Runs on a disk thread of the server, before each of its tasks. */
    volatile Runnable beforeRead = () -> {};

    private final Path folder;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Rig(Path folder, String transport, String timeout) throws IOException {
        this(folder, transport, timeout, "127.0.0.1");
    }

    Rig(Path folder, String transport, String timeout, String host) throws IOException {
        this.folder = folder;
        conf = new TransportConf(
                "shuffle",
                new MapConfigProvider(Map.of("spark.shuffle.io.retryWait", "0s", "spark.network.timeout", timeout)));
        serverNode = node(transport);
        clientNode = node(transport);
        Executor reads = task -> threads.execute(() -> {
            beforeRead.run();
            task.run();
        });
        server = new ShuffleServer(serverNode, this::<RuntimeException>block, reads, metrics);
        listener = serverNode.listen("tcp://" + host + ":0", server);
        entry = new Entry(listener.peer(), server.token());
        client = new ShuffleClient(clientNode, new Stock(), conf, this, threads, metrics);
    }

    /** Throws as Scala does: a checked exception that is not declared. */
    @SuppressWarnings("unchecked")
    private <E extends Exception> ManagedBuffer block(String name) throws E {
        if (!blocks.containsKey(name)) {
            throw (E) new Exception("there is no block " + name);
        }
        return blocks.get(name);
    }

    static Node node(String transport) {
        return Weft.builder()
                .set("transports", transport)
                .set("progress", "sleep")
                .set("workers", "2")
                .set("connect-timeout", "10m")
                .set("close-timeout", "1s")
                .open();
    }

    /** Writes blocks of these sizes into one file, and returns their names. */
    String[] add(int... sizes) throws IOException {
        Path file = Files.createTempFile(folder, "map", ".data");
        List<String> names = new ArrayList<>();
        try (var out = Files.newOutputStream(file)) {
            long offset = 0;
            for (int size : sizes) {
                String name = "shuffle_0_0_" + contents.size();
                byte[] bytes = new byte[size];
                new SplittableRandom(contents.size()).nextBytes(bytes);
                out.write(bytes);
                contents.put(name, bytes);
                blocks.put(name, new FileSegmentManagedBuffer(conf, file.toFile(), offset, size));
                names.add(name);
                offset += size;
            }
        }
        return names.toArray(String[]::new);
    }

    Task fetch(String[] names, DownloadFileManager files) {
        Task task = new Task(names.length);
        client.fetchBlocks("127.0.0.1", sparksPort.getLocalPort(), "1", names, task, files);
        return task;
    }

    int slotsInUse() {
        return (Integer) metrics.getGauges().get("slotsInUse").getValue();
    }

    int buffersInUse() {
        return (Integer) metrics.getGauges().get("buffersInUse").getValue();
    }

    void awaitNothingHeld() {
        var pool = NettyUtils.getSharedPooledByteBufAllocator(true, false).metric();
        await("slots are still in use", () -> slotsInUse() == 0 && buffersInUse() == 0);
        await(
                "buffers are still in use",
                () -> pool.directArenas().stream()
                                .mapToLong(PoolArenaMetric::numActiveAllocations)
                                .sum()
                        == 0);
    }

    static void await(String otherwise, BooleanSupplier condition) {
        long end = System.nanoTime() + Duration.ofSeconds(30).toNanos();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < end, otherwise);
            LockSupport.parkNanos(1_000_000);
        }
    }

    @Override
    public Optional<Entry> find(String executor) {
        return Optional.ofNullable(entry);
    }

    @Override
    public List<String> others(int most) {
        return List.of("1");
    }

    @Override
    public boolean isDead(String executor) {
        return isDead;
    }

    @Override
    public void close() throws IOException {
        client.close();
        clientNode.close();
        serverNode.close();
        sparksPort.close();
        threads.shutdown();
    }

    /** Notes what a task is told. */
    static final class Task implements BlockFetchingListener {
        final Map<String, byte[]> received = new ConcurrentHashMap<>();
        final List<Throwable> failures = new CopyOnWriteArrayList<>();
        final List<String> told = new CopyOnWriteArrayList<>();
        final CompletableFuture<Task> done = new CompletableFuture<>();
        private final int expected;

        Task(int expected) {
            this.expected = expected;
        }

        @Override
        public void onBlockFetchSuccess(String name, ManagedBuffer block) {
            try (InputStream in = block.createInputStream()) {
                received.put(name, in.readAllBytes());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            note(name);
        }

        @Override
        public void onBlockFetchFailure(String name, Throwable cause) {
            failures.add(cause);
            note(name);
        }

        private void note(String name) {
            told.add(name);
            if (told.size() >= expected) {
                done.complete(this);
            }
        }
    }

    private final class Stock extends BlockStoreClient {
        @Override
        public void fetchBlocks(
                String host,
                int port,
                String executor,
                String[] names,
                BlockFetchingListener task,
                DownloadFileManager files) {
            for (String name : names) {
                leftToSpark.add(name);
                task.onBlockFetchSuccess(name, new NioManagedBuffer(ByteBuffer.wrap(contents.get(name))));
            }
        }

        @Override
        public void close() {}
    }
}
