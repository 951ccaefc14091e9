package dev.weft.bench;

import dev.weft.Call;
import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.HdrHistogram.Histogram;

/**
 * Small calls, one at a time, while two calls with large replies are always under way. It gives the metrics of round trips
 * and the {@link Metric#BANDWIDTH} of the large replies, and takes the options of {@link WeftContender}.
 */
public final class WeftBesideContender implements Contender {
    /** The option that puts the large replies on a connection of their own. */
    static final String APART = "beside:apart";

    private static final int LARGE = 32 << 20;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final ByteBuffer large = ByteBuffer.allocateDirect(LARGE);

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        MessageHandler handler = new MessageHandler() {
            @Override
            public void onMessage(Connection from, Message message) {}

            @Override
            public void onCall(Connection from, Message request, Call call) {
                if (request.size() == 0) {
                    call.replyBorrowed(large.duplicate());
                } else {
                    call.reply(request);
                }
            }
        };
        return Server.of(WeftContender.listen(node, work, handler), node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        try (Node node = WeftContender.open(work, "client:")) {
            Connection peer = node.connect(address, (from, message) -> {}).get();
            Connection bulk = work.options().containsKey(APART)
                    ? node.connect(address, (from, message) -> {}).get()
                    : peer;
            CompletableFuture<Void> ended = new CompletableFuture<>();
            keepFetching(bulk, ended);
            keepFetching(bulk, ended);
            time(peer, work.size(), leadIn);
            long before = bulk.counters().bytesCarried();
            long start = System.nanoTime();
            Map<Metric, Double> figures = Figures.roundTrips(time(peer, work.size(), length));
            figures.put(
                    Metric.BANDWIDTH, (bulk.counters().bytesCarried() - before) * 1e9 / (System.nanoTime() - start));
            ended.complete(null);
            ended.get();
            return figures;
        }
    }

    private static void keepFetching(Connection bulk, CompletableFuture<Void> ended) {
        bulk.call(new byte[0], PATIENCE).whenComplete((reply, failure) -> {
            if (failure != null) {
                ended.completeExceptionally(failure);
                return;
            }
            reply.close();
            if (!ended.isDone()) {
                keepFetching(bulk, ended);
            }
        });
    }

    private static Histogram time(Connection peer, int size, Duration length)
            throws InterruptedException, ExecutionException {
        Histogram nanos = Figures.histogram();
        byte[] request = new byte[size];
        long end = System.nanoTime() + length.toNanos();
        for (long start = System.nanoTime(); start - end < 0; start = System.nanoTime()) {
            peer.call(request, PATIENCE).get().close();
            nanos.recordValue(System.nanoTime() - start);
        }
        return nanos;
    }
}
