package dev.weft.bench;

import dev.weft.Connection;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.Weft;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Peers that take as much of a node's memory as they can get, and then stop. They live in a process of their own. None
 * reads the copies that the node sends it. All send without end, and the node pauses every other one, so that some
 * messages wait undelivered and others are cut off half-way. Sizes differ, so that no corner of a budget stays free.
 */
final class StalledPeers implements AutoCloseable {
    private static final int SMALLEST = 16 << 10;
    private static final int LARGEST = 64 << 20;
    private static final int SIZES = Integer.numberOfTrailingZeros(LARGEST / SMALLEST) + 1;
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int MOST_SAMPLES = 20;
    private static final long STEADY_BYTES = 4 << 20;

    private final List<Connection> connections = new CopyOnWriteArrayList<>();
    private final Child process;
    private final long heldBytes;

    /** Returns once {@code count} peers have stalled. */
    StalledPeers(Node node, String transport, int count) throws IOException, InterruptedException {
        Feeder feeder = new Feeder();
        long before = Usage.retainedBytes();
        String address = node.listen("tcp://127.0.0.1:0", feeder).peer();
        List<String> command = JvmPair.java(
                List.of("-Dweft.transports=" + transport, "-Dweft.peer-timeout=1h", "-XX:TieredStopAtLevel=1"),
                System.getProperty("java.class.path"),
                StalledPeers.class,
                address,
                Integer.toString(count));
        Process started = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        process = new Child("the stalled peers", started, PATIENCE);
        try {
            process.awaitLine("sending");
            connections.forEach(connection -> connection.worker().execute(() -> feeder.onWritable(connection)));
            steadyBytes();
            if (new ProcessBuilder("sh", "-c", "kill -STOP " + started.pid())
                            .start()
                            .waitFor()
                    != 0) {
                throw new IOException("cannot stop the stalled peers");
            }
            // The node has to notice the silence, and the compiler to finish with all this.
            TimeUnit.SECONDS.sleep(1);
            heldBytes = steadyBytes() - before;
        } catch (IOException | InterruptedException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Is the peers' process. It takes the node's address and the count, and ends with its input. */
    public static void main(String[] args) throws IOException {
        Node node = Weft.open();
        ByteBuffer bytes = ByteBuffer.allocateDirect(LARGEST);
        List<Connection> all = Stream.generate(
                        () -> node.connect(args[0], (from, message) -> {}).join())
                .limit(Integer.parseInt(args[1]))
                .toList();
        all.forEach(Connection::pause);
        for (int i = 0; i < all.size(); i++) {
            lendForever(all.get(i), bytes.slice(0, size(i)));
        }
        System.out.println("sending");
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    /** Returns by how much the peers have made this JVM's heap and direct buffers grow. */
    long heldBytes() {
        return heldBytes;
    }

    /** Throws if the node has freed its memory by ending a peer. */
    void requireOpen() {
        for (Connection connection : connections) {
            if (connection.closed().isDone()) {
                throw new IllegalStateException("a stalled peer was cut off: "
                        + connection.closed().handle((none, cause) -> cause).join());
            }
        }
    }

    @Override
    public void close() {
        connections.forEach(connection -> connection.abort("the run has ended"));
        process.close();
    }

    private static void lendForever(Connection connection, ByteBuffer message) {
        connection.sendBorrowed(message).thenRunAsync(() -> lendForever(connection, message), connection.worker());
    }

    private static int size(int peer) {
        return LARGEST >> (peer % SIZES);
    }

    private static long steadyBytes() {
        long previous = 0;
        long bytes = Usage.retainedBytes();
        for (int i = 0; i < MOST_SAMPLES && bytes - previous > STEADY_BYTES; i++) {
            previous = bytes;
            bytes = Usage.retainedBytes();
        }
        return bytes;
    }

    /** The node's end, which respects back-pressure. */
    private final class Feeder implements MessageHandler {
        private final ByteBuffer bytes = ByteBuffer.allocateDirect(LARGEST);

        @Override
        public void onOpen(Connection connection) {
            if (connections.size() % 2 == 0) {
                connection.pause();
            }
            connections.add(connection);
        }

        @Override
        public void onMessage(Connection from, Message message) {}

        @Override
        public void onWritable(Connection connection) {
            int size = size(connections.indexOf(connection));
            while (connection.isWritable()) {
                connection.send(bytes.limit(size));
            }
        }
    }
}
