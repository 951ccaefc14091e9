package dev.weft.bench;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.cli.load.Client;
import dev.weft.cli.load.Faults;
import dev.weft.cli.load.Measurement;
import dev.weft.cli.load.Responder;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Weft, with the traffic of {@code weft perf}. The option {@link #URI} says where to listen. Every other option is a
 * setting, for one end only if it starts with {@code server:} or {@code client:}. It gives the metrics of round trips
 * or of a stream, and {@link Metric#GARBAGE}.
 */
public final class WeftContender implements Contender {
    /** The option that names the listener; by default, TCP on loopback. */
    public static final String URI = "listen:uri";

    @Override
    public Server serve(Work work) {
        Node node = open(work, "server:");
        Tally tally = new Tally();
        return new Server(listen(node, work, tally), () -> {
            try (node) {
                return Map.of(Metric.GARBAGE, tally.garbagePerMessage.get(1, TimeUnit.MINUTES));
            }
        });
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length) {
        try (Node node = open(work, "client:")) {
            return measure(node, address, work, leadIn, length);
        }
    }

    static Map<Metric, Double> measure(Node node, String address, Work work, Duration leadIn, Duration length) {
        boolean stream = work.kind() == Work.Kind.STREAM;
        Client.Pattern pattern = stream ? Client.Pattern.ONE_WAY : Client.Pattern.ROUND_TRIPS;
        try (Client client = Client.connect(node, address, pattern, work.size(), false, new CompletableFuture<>())) {
            client.warmUp(leadIn, Client.Observer.NONE);
            long allocatedBefore = Usage.allocatedBytes();
            client.sendFor(length, Client.Observer.NONE);
            long allocated = Usage.allocatedBytes() - allocatedBefore;
            Measurement result = client.measurement();
            if (!result.faults().equals(Faults.NONE)) {
                throw new IllegalStateException("messages did not arrive as sent: " + result.faults());
            }
            Map<Metric, Double> figures = stream
                    ? Figures.stream(result.messages(), work.size(), result.elapsedNanos())
                    : Figures.roundTrips(result.rttNanos());
            figures.put(Metric.GARBAGE, (double) allocated / result.messages());
            return figures;
        }
    }

    static Node open(Work work, String side) {
        NodeBuilder builder = Weft.builder();
        work.options().forEach((key, value) -> {
            if (key.startsWith(side)) {
                builder.set(key.substring(side.length()), value);
            } else if (!key.contains(":")) {
                builder.set(key, value);
            }
        });
        return builder.open();
    }

    static String listen(Node node, Work work, MessageHandler handler) {
        return node.listen(work.option(URI, "tcp://127.0.0.1:0"), handler).peer();
    }

    /** Responds, reads large messages, and counts the garbage made while its one connection is open. */
    static final class Tally implements MessageHandler {
        final CompletableFuture<Double> garbagePerMessage = new CompletableFuture<>();
        private final Responder responder = new Responder();
        private final Reader reader = new Reader();
        private long allocatedBefore;

        @Override
        public void onOpen(Connection connection) {
            responder.onOpen(connection);
            allocatedBefore = Usage.allocatedBytes();
        }

        @Override
        public void onMessage(Connection from, Message message) {
            if (message.size() >= Reader.FROM_SIZE) {
                reader.read(message);
            }
            responder.onMessage(from, message);
        }

        @Override
        public void onWritable(Connection connection) {
            responder.onWritable(connection);
        }

        @Override
        public void onClose(Connection connection, @Nullable WeftException failure) {
            garbagePerMessage.complete((double) (Usage.allocatedBytes() - allocatedBefore)
                    / connection.counters().messagesReceived());
        }
    }
}
