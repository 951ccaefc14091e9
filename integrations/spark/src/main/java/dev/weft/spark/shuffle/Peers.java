package dev.weft.spark.shuffle;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.WeftException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.network.util.NettyUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connections to other executors, which it opens on first use. Any thread but a worker's. */
final class Peers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
    private static final Duration REDIAL = Duration.ofSeconds(30);
    private static final Duration FORGET = Duration.ofMinutes(10);

    private final Node node;
    private final Directory directory;
    private final PeerConnection.Context context;
    private final Consumer<String> onFallback;
    private final Map<String, Peer> peers = new ConcurrentHashMap<>();
    /** Needs no shutdown: its threads end when they are idle. */
    private final Executor helpers =
            Executors.newCachedThreadPool(NettyUtils.createThreadFactory("weft-shuffle-helper"));

    private final ScheduledExecutorService watch =
            Executors.newSingleThreadScheduledExecutor(NettyUtils.createThreadFactory("weft-shuffle-watch"));

    /** Whether the latest dial failed. Behind a firewall all do, and tasks must not wait for each of them. */
    private volatile boolean isDiallingInVain;

    Peers(Node node, Directory directory, PeerConnection.Context context, Consumer<String> onFallback) {
        this.node = node;
        this.directory = directory;
        this.context = context;
        this.onFallback = onFallback;
        watch.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
    }

    /** Returns the connection, or nothing if Spark's transport must serve. It waits only for a first dial. */
    Optional<PeerConnection> connectionTo(String executor) throws InterruptedException {
        Peer peer = peers.computeIfAbsent(executor, Peer::new);
        peer.dialIfDue();
        if (!isDiallingInVain) {
            try {
                peer.firstDial.get();
            } catch (ExecutionException e) {
                throw new IllegalStateException(e);
            }
        }
        return Optional.ofNullable(peer.open);
    }

    /** Runs a task that may wait for the network. Any thread. */
    void runBlocking(Runnable task) {
        helpers.execute(task);
    }

    /** Ends the wait for peers whose death only the driver has seen, and forgets those that have long been gone. */
    private void sweep() {
        peers.values().removeIf(Peer::isForgotten);
        for (Peer peer : peers.values()) {
            PeerConnection open = peer.open;
            if (open != null && peer.isSilent && open.isBusy() && directory.isDead(peer.executor)) {
                open.connection().abort("the driver has given executor " + peer.executor + " up");
            }
        }
    }

    @Override
    public void close() {
        watch.shutdownNow();
    }

    private final class Peer implements MessageHandler {
        final String executor;
        final CompletableFuture<Void> firstDial = new CompletableFuture<>();
        volatile @Nullable PeerConnection open;
        volatile boolean isSilent;

        private volatile byte[] token = {};
        private boolean isDialling;
        private boolean isLogged;
        private long dialAt = System.nanoTime();

        Peer(String executor) {
            this.executor = executor;
        }

        synchronized void dialIfDue() {
            if (open == null && !isDialling && System.nanoTime() - dialAt >= 0) {
                isDialling = true;
                helpers.execute(this::dial);
            }
        }

        synchronized boolean isForgotten() {
            return open == null && !isDialling && System.nanoTime() - dialAt > FORGET.toNanos();
        }

        private void dial() {
            boolean isConnected = false;
            try {
                Optional<Directory.Entry> entry = directory.find(executor);
                if (entry.isPresent()) {
                    token = entry.get().token();
                    Connection connection =
                            node.connect(entry.get().address(), this).get();
                    isConnected = true;
                    isDiallingInVain = false;
                    logOnce(connection.path().toString());
                } else {
                    logOnce("Spark's transport, since no Weft listener is registered for it");
                }
            } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
                if (!directory.isDead(executor)) {
                    isDiallingInVain = true;
                    Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
                    onFallback.accept("executor " + executor + " cannot be reached: " + cause);
                }
            } finally {
                onDialled(isConnected ? Duration.ZERO : REDIAL);
                firstDial.complete(null);
            }
        }

        private synchronized void logOnce(String path) {
            if (!isLogged) {
                isLogged = true;
                LOG.info("Shuffle path to executor {}: {}", executor, path);
            }
        }

        private synchronized void onDialled(Duration pause) {
            isDialling = false;
            dialAt = System.nanoTime() + pause.toNanos();
        }

        @Override
        public void onOpen(Connection connection) {
            isSilent = false;
            open = new PeerConnection(connection, token, context);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            from.abort("a shuffle server sends no messages");
        }

        @Override
        public void onLinkDown(Connection connection, String cause) {
            isSilent = true;
        }

        @Override
        public void onLinkUp(Connection connection) {
            isSilent = false;
        }

        @Override
        public synchronized void onClose(Connection connection, @Nullable WeftException failure) {
            PeerConnection last = open;
            open = null;
            dialAt = System.nanoTime();
            if (last != null && last.isBusy() && !watch.isShutdown()) {
                // Spark's retry then finds a connection, if there is one to be had.
                dialIfDue();
            }
        }
    }
}
