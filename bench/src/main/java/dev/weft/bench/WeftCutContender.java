package dev.weft.bench;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Node;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A stream on two lanes, of which one is cut. It gives {@link Metric#PAUSE}, and takes the options of {@link WeftContender}. */
public final class WeftCutContender implements Contender {
    /** The option with the shell command that cuts the device {@code $1}. Without it, nothing is cut. */
    static final String COMMAND = "cut:command";

    /** The option that says which lane to cut, from 0. */
    static final String LANE = "cut:lane";

    private static final int IN_FLIGHT = 12;
    private static final long PATIENCE_SECONDS = 30;

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        return Server.of(WeftContender.listen(node, work, (from, message) -> {}), node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        try (Node node = WeftContender.open(work, "client:")) {
            Connection peer = node.connect(address, (from, message) -> {}).get();
            Stream stream = new Stream(peer, ByteBuffer.allocateDirect(work.size()));
            for (int i = 0; i < IN_FLIGHT; i++) {
                stream.send();
            }
            ConnectionPath path = awaitRail(peer);
            Thread.sleep(leadIn.toMillis());
            stream.takeLongestPause();
            String command = work.option(COMMAND, "");
            if (!command.isEmpty()) {
                cut(
                        command,
                        work.option(LANE, "0").equals("0") ? path : path.rails().get(0));
            }
            Thread.sleep(length.toMillis());
            stream.isStopping = true;
            stream.stopped.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
            if (!command.isEmpty() && !peer.path().rails().isEmpty()) {
                throw new IllegalStateException("the cut took no lane away: " + peer.path());
            }
            return Map.of(Metric.PAUSE, (double) stream.takeLongestPause());
        }
    }

    private static ConnectionPath awaitRail(Connection peer) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        for (; System.nanoTime() - deadline < 0; Thread.sleep(5)) {
            ConnectionPath path = peer.path();
            if (!path.rails().isEmpty()) {
                return path;
            }
        }
        throw new IllegalStateException("the connection took no rail: " + peer.path());
    }

    private static void cut(String command, ConnectionPath lane) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("sh", "-ec", command, "cut", lane.localDevice())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (shell.waitFor() != 0) {
            throw new IOException("could not cut " + lane.localDevice());
        }
    }

    /** Sends one message for each that is acknowledged, and times the gaps between them. */
    private static final class Stream {
        final CompletableFuture<Void> stopped = new CompletableFuture<>();
        volatile boolean isStopping;
        private final Connection peer;
        private final ByteBuffer message;
        private long acknowledgedAt = System.nanoTime();
        private long longestPause;

        Stream(Connection peer, ByteBuffer message) {
            this.peer = peer;
            this.message = message;
        }

        void send() {
            peer.sendBorrowed(message.duplicate()).whenComplete((done, failure) -> {
                onAcknowledged();
                if (failure != null) {
                    stopped.completeExceptionally(failure);
                } else if (isStopping) {
                    stopped.complete(null);
                } else {
                    send();
                }
            });
        }

        synchronized long takeLongestPause() {
            long was = longestPause;
            longestPause = 0;
            return was;
        }

        private synchronized void onAcknowledged() {
            long now = System.nanoTime();
            longestPause = Math.max(longestPause, now - acknowledgedAt);
            acknowledgedAt = now;
        }
    }
}
