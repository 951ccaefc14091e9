package dev.weft.bench;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * Two workers on one host that are kept busy by round trips on one connection, while each of many others carries a message
 * only now and then. The metrics of round trips hold the one-way times of those messages, by the host's one clock. It
 * takes the options of {@link WeftContender}.
 */
public final class WeftWakeContender implements Contender {
    private static final int IDLE_CONNECTIONS = 32;

    /** So each connection rests for 40 ms. It is no multiple of a millisecond, which a timer of the worker's might be. */
    private static final long INTERVAL_NANOS = 1_270_000;

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        ByteBuffer delay = ByteBuffer.allocate(Long.BYTES);
        MessageHandler handler = (from, message) -> {
            if (message.size() == Long.BYTES) {
                from.trySend(delay.putLong(0, System.nanoTime() - message.getLong(0)));
            } else {
                from.trySend(message);
            }
        };
        return Server.of(WeftContender.listen(node, work, handler), node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) throws Exception {
        try (Node node = WeftContender.open(work, "client:")) {
            Sender sender = new Sender();
            for (int i = 0; i < IDLE_CONNECTIONS; i++) {
                sender.idle.add(node.connect(address, sender).get());
            }
            Connection busy = node.connect(address, sender).get();
            busy.worker().execute(() -> {
                sender.measuredFrom = System.nanoTime() + leadIn.toNanos();
                sender.end = sender.measuredFrom + length.toNanos();
                busy.send(new byte[work.size()]);
            });
            return sender.figures.get(leadIn.plus(length).toSeconds() + 60, TimeUnit.SECONDS);
        }
    }

    private static final class Sender implements MessageHandler {
        final List<Connection> idle = new ArrayList<>();
        final CompletableFuture<Map<Metric, Double>> figures = new CompletableFuture<>();
        long measuredFrom;
        long end;
        private final Histogram nanos = Figures.histogram();
        private final ByteBuffer stamp = ByteBuffer.allocate(Long.BYTES);
        private long sentNanos = System.nanoTime();
        private int sent;
        private int answered;

        @Override
        public void onMessage(Connection from, Message message) {
            long now = System.nanoTime();
            if (message.size() == Long.BYTES) {
                answered++;
                if (now - measuredFrom >= 0) {
                    nanos.recordValue(message.getLong(0));
                }
                return;
            }
            boolean isOver = now - end >= 0 && nanos.getTotalCount() > 0;
            if (isOver && answered == sent) {
                figures.complete(Figures.roundTrips(nanos));
                return;
            }
            if (!isOver && now - sentNanos >= INTERVAL_NANOS) {
                sentNanos = now;
                Connection next = idle.get(sent++ % idle.size());
                next.trySend(stamp.putLong(0, now));
                next.flush();
            }
            from.trySend(message);
        }
    }
}
