package dev.weft.bench;

import dev.weft.Connection;
import dev.weft.MessageHandler;
import dev.weft.Node;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Weft, streaming with {@code send} from a thread that is not the worker's. It takes the options of {@link WeftContender}. */
public final class WeftSendContender implements Contender {
    private static final int BYTES_PER_CLOCK_READ = 16 * 1024;

    @Override
    public Server serve(Work work) {
        Node node = WeftContender.open(work, "server:");
        return Server.of(WeftContender.listen(node, work, answerer()), node);
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length)
            throws InterruptedException {
        try (Node node = WeftContender.open(work, "client:")) {
            return measure(node, address, work, leadIn, length);
        }
    }

    /** Returns the receiving end, which reads large messages, and answers the empty one that ends a stream. */
    static MessageHandler answerer() {
        Reader reader = new Reader();
        return (from, message) -> {
            if (message.size() == 0) {
                from.send(message);
            } else if (message.size() >= Reader.FROM_SIZE) {
                reader.read(message);
            }
        };
    }

    static Map<Metric, Double> measure(Node node, String address, Work work, Duration leadIn, Duration length)
            throws InterruptedException {
        BlockingQueue<Boolean> answers = new LinkedBlockingQueue<>();
        Connection connection =
                node.connect(address, (from, message) -> answers.add(true)).join();
        stream(connection, answers, work.size(), leadIn);
        Map<Metric, Double> figures = stream(connection, answers, work.size(), length);
        connection.close().join();
        return figures;
    }

    private static Map<Metric, Double> stream(
            Connection connection, BlockingQueue<Boolean> answers, int size, Duration length)
            throws InterruptedException {
        byte[] message = new byte[size];
        int batch = Math.max(1, BYTES_PER_CLOCK_READ / size);
        long acceptedBefore = connection.counters().messagesSent();
        long start = System.nanoTime();
        long sent = 0;
        do {
            sendBatch(connection, message, batch);
            sent += batch;
        } while (System.nanoTime() - start < length.toNanos());
        connection.send(new byte[0]).join();
        if (answers.poll(1, TimeUnit.MINUTES) == null
                || connection.counters().messagesSent() - acceptedBefore != sent + 1) {
            throw new IllegalStateException("not every message was accepted and received");
        }
        return Figures.stream(sent, size, System.nanoTime() - start);
    }

    private static void sendBatch(Connection connection, byte[] message, int count) {
        for (int i = 0; i < count; i++) {
            connection.send(message);
        }
    }
}
