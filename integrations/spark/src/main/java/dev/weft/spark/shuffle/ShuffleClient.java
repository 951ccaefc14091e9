package dev.weft.spark.shuffle;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.MetricSet;
import dev.weft.ErrorCode;
import dev.weft.Node;
import dev.weft.WeftException;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.BlockTransferListener;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.RetryingBlockTransferor;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands in for Spark's client. It fetches over Weft where it can, and leaves all else to that client. Any thread but a worker's. */
public final class ShuffleClient extends BlockStoreClient {
    private static final Logger LOG = LoggerFactory.getLogger(ShuffleClient.class);

    private final BlockStoreClient stock;
    private final Directory directory;
    private final Peers peers;
    private final Counter blocksFetched;
    private final Counter bytesFetched;
    private final Counter blocksLeftToSpark;
    private final AtomicBoolean hasWarned = new AtomicBoolean();

    /**
     * Closes none of what it is given.
     *
     * @param conf the settings of {@code stock}
     * @param disk runs the writes of fetches to disk
     */
    public ShuffleClient(
            Node node,
            BlockStoreClient stock,
            TransportConf conf,
            Directory directory,
            Executor disk,
            MetricRegistry metrics) {
        this.stock = stock;
        this.transportConf = conf;
        this.directory = directory;
        blocksFetched = metrics.counter("blocksFetched");
        bytesFetched = metrics.counter("bytesFetched");
        blocksLeftToSpark = metrics.counter("blocksLeftToSpark");
        // With Spark's own pool, its way of waiting for direct memory covers these blocks too.
        var pool = NettyUtils.getSharedPooledByteBufAllocator(conf.preferDirectBufsForSharedByteBufAllocators(), false);
        Buffers buffers = new Buffers(node, pool);
        metrics.register("buffersInUse", (Gauge<Integer>) buffers::inUse);
        peers = new Peers(node, directory, new PeerConnection.Context(buffers, disk, timeout(conf)), this::warn);
    }

    /** Fetches from this executor's own server, which no metric counts. The future completes on a worker. */
    public CompletableFuture<Void> warmUp(Directory.Entry own) {
        return peers.warmUp(own);
    }

    /** Starts to connect to a few executors that no task has fetched from yet. It does not wait, and may be called often. */
    public void connectAhead() {
        peers.connectAhead();
    }

    /** Returns how long Spark waits for a silent peer, within what Weft's settings take. */
    public static Duration timeout(TransportConf conf) {
        long most = Duration.ofDays(1).toMillis();
        int millis = conf.connectionTimeoutMs();
        return Duration.ofMillis(millis > 0 ? Math.min(millis, most) : most);
    }

    @Override
    public void fetchBlocks(
            String host,
            int port,
            String executor,
            String[] names,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files) {
        for (int from = 0; from < names.length; from += Protocol.MAX_BLOCKS) {
            String[] part = Arrays.copyOfRange(names, from, Math.min(names.length, from + Protocol.MAX_BLOCKS));
            new RetryingBlockTransferor(
                            transportConf, new Request(host, port, executor, listener, files), part, listener)
                    .start();
        }
    }

    private void warn(String reason) {
        if (hasWarned.compareAndSet(false, true)) {
            LOG.warn("Some shuffle blocks go over Spark's own transport: {}", reason);
        } else {
            LOG.debug("Some shuffle blocks go over Spark's own transport: {}", reason);
        }
    }

    /** The attempts at one stream. Spark starts another after an IOException, as often and as late as it is set to. */
    private final class Request implements RetryingBlockTransferor.BlockTransferStarter {
        private final String host;
        private final int port;
        private final String executor;
        private final BlockFetchingListener task;
        private final @Nullable DownloadFileManager files;
        private volatile boolean isRetry;

        Request(
                String host,
                int port,
                String executor,
                BlockFetchingListener task,
                @Nullable DownloadFileManager files) {
            this.host = host;
            this.port = port;
            this.executor = executor;
            this.task = task;
            this.files = files;
        }

        @Override
        public void createAndStart(String[] names, BlockTransferListener retrying)
                throws IOException, InterruptedException {
            Optional<PeerConnection> peer = connect();
            if (peer.isPresent()) {
                Receiver receiver = files == null ? new MemoryReceiver() : new DiskReceiver(files, transportConf);
                peer.get().fetch(List.of(names), receiver, new Attempt((BlockFetchingListener) retrying));
            } else {
                leaveToSpark(names);
            }
        }

        /** Fails where Spark's client would, and no later. */
        private Optional<PeerConnection> connect() throws IOException, InterruptedException {
            boolean isFirst = !isRetry;
            isRetry = true;
            if (!isFirst) {
                checkThatItLives();
            }
            SparksPort sparks = new SparksPort(
                    host,
                    port,
                    Math.max(0, transportConf.connectionCreationTimeoutMs()),
                    transportConf.ioRetryWaitTimeMs());
            try {
                return peers.connectionTo(executor, sparks, !isFirst);
            } catch (IOException e) {
                checkThatItLives();
                throw e;
            }
        }

        private void checkThatItLives() {
            if (directory.isDead(executor)) {
                throw new IllegalStateException("executor " + executor + ", which had the blocks, is dead");
            }
        }

        /** Spark's client retries by itself, so it reports straight to the task. */
        private void leaveToSpark(String[] names) {
            blocksLeftToSpark.inc(names.length);
            stock.fetchBlocks(host, port, executor, names, task, files);
        }

        private final class Attempt implements Fetch.Listener {
            private final BlockFetchingListener retrying;

            Attempt(BlockFetchingListener retrying) {
                this.retrying = retrying;
            }

            @Override
            public void onBlock(String name, ManagedBuffer block) {
                blocksFetched.inc();
                bytesFetched.inc(block.size());
                retrying.onBlockFetchSuccess(name, block);
            }

            @Override
            public void onFailure(List<String> names, Throwable cause) {
                if (cause instanceof WeftException e && e.code() == ErrorCode.CALL_FAILED) {
                    // Spark's server can either serve them, or tell the scheduler which map output is lost.
                    warn("executor " + executor + " did not serve a fetch: " + e.getMessage());
                    peers.runBlocking(() -> leaveToSpark(names.toArray(String[]::new)));
                    return;
                }
                Throwable failure = cause instanceof WeftException
                        ? new IOException(
                                "The fetch from executor " + executor + " failed: " + cause.getMessage(), cause)
                        : cause;
                names.forEach(name -> retrying.onBlockFetchFailure(name, failure));
            }
        }
    }

    @Override
    public Cause diagnoseCorruption(
            String host,
            int port,
            String executor,
            int shuffle,
            long map,
            int reduce,
            long checksum,
            String algorithm) {
        return stock.diagnoseCorruption(host, port, executor, shuffle, map, reduce, checksum, algorithm);
    }

    @Override
    public void getHostLocalDirs(
            String host, int port, String[] executors, CompletableFuture<Map<String, String[]>> result) {
        stock.getHostLocalDirs(host, port, executors, result);
    }

    @Override
    public MetricSet shuffleMetrics() {
        return stock.shuffleMetrics();
    }

    @Override
    public void setAppAttemptId(String id) {
        stock.setAppAttemptId(id);
    }

    @Override
    public String getAppAttemptId() {
        return stock.getAppAttemptId();
    }

    @Override
    public void close() {
        peers.close();
    }
}
