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
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.network.util.NettyUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connections to other executors, which it opens on first use or ahead of that. Any thread but a worker's. */
final class Peers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
    private static final Duration REDIAL = Duration.ofSeconds(30);
    private static final Duration FORGET = Duration.ofMinutes(10);
    /** A dial that takes longer may be to a dead host. */
    private static final Duration PATIENCE = Duration.ofMillis(250);
    /** An executor of a large application may never fetch from most of the others. */
    private static final int MOST_AHEAD = 16;

    private static final Duration LONGEST_PAUSE_AHEAD = Duration.ofMinutes(1);

    private final Workers workers;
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

    private long aheadAt = System.nanoTime();
    private long aheadPauseNanos = PATIENCE.toNanos();

    Peers(Node node, Directory directory, PeerConnection.Context context, Consumer<String> onFallback) {
        this.workers = Workers.fetching(node);
        this.directory = directory;
        this.context = context;
        this.onFallback = onFallback;
        watch.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
    }

    /**
     * Returns the connection, or nothing if Spark's transport must serve. It waits for a dial, unless the last one failed.
     *
     * @param isRetry whether to leave only a host that answers to Spark, whose client would begin its retries anew
     * @throws IOException if the host does not answer at Spark's port either, as soon as Spark's client would know that
     */
    Optional<PeerConnection> connectionTo(String executor, SparksPort sparks, boolean isRetry)
            throws IOException, InterruptedException {
        Peer peer = peers.computeIfAbsent(executor, Peer::new);
        PeerConnection open = peer.open;
        if (open == null) {
            peer.awaitConnection(sparks, isRetry);
            open = peer.open;
        }
        if (open != null && !open.hasReplied()) {
            peer.onFirstFetch(sparks);
        }
        String whyNot = peer.whyNot;
        if (open == null && whyNot != null) {
            onFallback.accept("executor " + executor + " " + whyNot);
        }
        return Optional.ofNullable(open);
    }

    /** Asks the driver for executors to dial, ever more rarely. */
    synchronized void connectAhead() {
        if (peers.size() >= MOST_AHEAD || System.nanoTime() - aheadAt < 0) {
            return;
        }
        aheadAt = System.nanoTime() + aheadPauseNanos;
        aheadPauseNanos = Math.min(2 * aheadPauseNanos, LONGEST_PAUSE_AHEAD.toNanos());
        helpers.execute(() -> {
            try {
                directory
                        .others(MOST_AHEAD)
                        .forEach(executor ->
                                peers.computeIfAbsent(executor, Peer::new).dialIfDue());
            } catch (IOException | RuntimeException e) {
                LOG.debug("The driver did not list the executors", e);
            }
        });
    }

    CompletableFuture<Void> warmUp(Directory.Entry own) {
        return workers.next()
                .connect(own.address(), (from, message) -> {})
                .thenCompose(self -> WarmUp.run(new PeerConnection(self, own.token(), context))
                        .whenComplete((ignored, failure) -> self.close()));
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
            if (open != null && peer.isSilent && open.isBusy()) {
                peer.knockIfNeverHeard(open);
                if (directory.isDead(peer.executor)) {
                    open.connection().abort("the driver has given executor " + peer.executor + " up");
                }
            }
        }
    }

    @Override
    public void close() {
        watch.shutdownNow();
    }

    private final class Peer implements MessageHandler {
        final String executor;
        volatile @Nullable PeerConnection open;
        volatile boolean isSilent;
        /** Why there is no connection; null where the driver has given the warning, or the executor is dead. */
        volatile @Nullable String whyNot = "has not answered yet, and the dial to another executor failed";

        private volatile byte[] token = {};
        /** Completes when the latest dial has ended, in whatever way. */
        private CompletableFuture<Void> dialled = CompletableFuture.completedFuture(null);

        private CompletableFuture<Void> opened = new CompletableFuture<>();
        /** The latest knock at Spark's port, which fetches share. */
        private CompletableFuture<Void> knock = CompletableFuture.completedFuture(null);

        /** Knocks as if it had begun with the connection's first fetch. */
        private @Nullable Supplier<CompletableFuture<Void>> firstKnock;

        private long knockCountsUntil;
        private boolean hasDialFailed;
        private boolean isLogged;
        private long dialAt = System.nanoTime();

        Peer(String executor) {
            this.executor = executor;
        }

        /** Returns what a fetch should wait for. */
        synchronized CompletableFuture<Void> dialIfDue() {
            if (open == null && dialled.isDone() && System.nanoTime() - dialAt >= 0) {
                dialled = new CompletableFuture<>();
                helpers.execute(this::dial);
            }
            return hasDialFailed || isDiallingInVain ? CompletableFuture.completedFuture(null) : dialled;
        }

        /** While a dial is slow, Spark's port is tried beside it, so that Weft's time-out does not come on top of Spark's. */
        void awaitConnection(SparksPort sparks, boolean isRetry) throws IOException, InterruptedException {
            long began = System.nanoTime();
            CompletableFuture<Void> dial = dialIfDue();
            try {
                boolean isSlow = false;
                try {
                    long limit = sparks.timeoutMillis() == 0 ? Long.MAX_VALUE : sparks.timeoutMillis() / 2;
                    dial.get(Math.min(PATIENCE.toMillis(), limit), TimeUnit.MILLISECONDS);
                } catch (TimeoutException e) {
                    isSlow = true;
                }
                answerOfHost(sparks, began, isSlow, isRetry).get();
                dial.get();
            } catch (ExecutionException e) {
                if (open == null) {
                    throw new IOException(
                            "Failed to connect to executor " + executor + " at " + sparks.host() + ":" + sparks.port(),
                            e.getCause());
                }
            }
        }

        /** Returns a future that fails if the host is found not to answer before a connection opens. */
        private synchronized CompletableFuture<?> answerOfHost(
                SparksPort sparks, long began, boolean isSlow, boolean isRetry) {
            if (open != null) {
                return opened;
            }
            boolean hasJustFailed = knock.isCompletedExceptionally() && System.nanoTime() - knockCountsUntil < 0;
            if (knock.isDone() && (isRetry || !hasJustFailed)) {
                knock = isSlow || isRetry ? startKnock(sparks, began) : CompletableFuture.completedFuture(null);
            }
            return CompletableFuture.anyOf(opened, knock);
        }

        synchronized void onFirstFetch(SparksPort sparks) {
            if (firstKnock == null) {
                long began = System.nanoTime();
                firstKnock = () -> startKnock(sparks, began);
            }
        }

        /** Spark's client would connect only at the first fetch, and so would notice a host that has died since the dial. */
        synchronized void knockIfNeverHeard(PeerConnection silent) {
            if (firstKnock == null || silent.hasReplied()) {
                return;
            }
            CompletableFuture<Void> answer = firstKnock.get();
            firstKnock = () -> answer;
            answer.whenComplete((ignored, failure) -> {
                if (failure != null && isSilent && !silent.hasReplied()) {
                    silent.connection().abort("Spark's port does not answer either: " + failure);
                }
            });
        }

        private CompletableFuture<Void> startKnock(SparksPort sparks, long began) {
            CompletableFuture<Void> answer = new CompletableFuture<>();
            helpers.execute(() -> {
                try {
                    sparks.knock(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began));
                    answer.complete(null);
                } catch (IOException | RuntimeException e) {
                    synchronized (this) {
                        knockCountsUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(sparks.retryWaitMillis());
                    }
                    answer.completeExceptionally(e);
                }
            });
            return answer;
        }

        synchronized boolean isForgotten() {
            return open == null && dialled.isDone() && System.nanoTime() - dialAt > FORGET.toNanos();
        }

        private void dial() {
            boolean isConnected = false;
            try {
                Optional<Directory.Entry> entry = directory.find(executor);
                if (entry.isPresent()) {
                    token = entry.get().token();
                    Connection connection =
                            workers.next().connect(entry.get().address(), this).get();
                    isConnected = true;
                    isDiallingInVain = false;
                    logOnce(connection.path().toString());
                } else {
                    whyNot = null;
                    logOnce("Spark's transport, since no Weft listener is registered for it");
                }
            } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
                if (directory.isDead(executor)) {
                    whyNot = null;
                } else {
                    isDiallingInVain = true;
                    whyNot = "cannot be reached: " + (e instanceof ExecutionException ? e.getCause() : e);
                }
            } finally {
                onDialled(isConnected);
            }
        }

        private synchronized void logOnce(String path) {
            if (!isLogged) {
                isLogged = true;
                LOG.info("Shuffle path to executor {}: {}", executor, path);
            }
        }

        private synchronized void onDialled(boolean isConnected) {
            hasDialFailed = !isConnected;
            dialAt = System.nanoTime() + (isConnected ? 0 : REDIAL.toNanos());
            dialled.complete(null);
        }

        @Override
        public synchronized void onOpen(Connection connection) {
            isSilent = false;
            firstKnock = null;
            open = new PeerConnection(connection, token, context);
            opened.complete(null);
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
            whyNot = "has lost its connection" + (failure == null ? "" : ": " + failure.getMessage());
            open = null;
            opened = new CompletableFuture<>();
            dialAt = System.nanoTime();
            if (last != null && last.isBusy() && !watch.isShutdown()) {
                // Spark's retry then finds a connection, if there is one to be had.
                dialIfDue();
            }
        }
    }
}
