package dev.weft.it.harness;

import dev.weft.Connection;
import dev.weft.ConnectionPath;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.SendResult;
import dev.weft.Weft;
import dev.weft.WeftException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An application that a test steers through standard input, and that prints what it sees. It takes {@code --set}
 * options, reads one order from each line, and ends with its input.
 */
public final class Witness {
    private static final int FINAL_ROUND_TRIPS = 20;

    private final Node node;
    private final List<Connection> dialled = new ArrayList<>();
    private final Set<Connection> accepted = ConcurrentHashMap.newKeySet();
    private final AtomicLong received = new AtomicLong();
    private volatile String manner = "echo";
    private volatile boolean finishing;

    private Witness(Node node) {
        this.node = node;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        NodeBuilder builder = Weft.builder();
        for (int i = 1; i < arguments.length; i += 2) {
            String[] setting = arguments[i].split("=", 2);
            builder.set(setting[0], setting[1]);
        }
        try (Node node = builder.open()) {
            Witness witness = new Witness(node);
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line; (line = orders.readLine()) != null && !line.equals("exit"); ) {
                try {
                    witness.obey(line.split(" ", -1));
                } catch (CompletionException e) {
                    System.out.println("failed: " + describe((WeftException) e.getCause()));
                }
            }
        }
    }

    private void obey(String[] order) throws IOException, InterruptedException {
        switch (order[0]) {
            case "peers" ->
                dialled.stream()
                        .map(Connection::peer)
                        .forEach(peer -> System.out.println(
                                "peer: " + peer.identity().orElse("nobody") + " " + peer.alternativeNames()
                                        + " chain of " + peer.certificates().size()));
            case "listen" -> {
                manner = order.length > 2 ? order[2] : manner;
                System.out.println(
                        "listening " + node.listen(order[1], new Server()).peer());
            }
            case "connect" -> connect(order[1]);
            case "stream" -> dialled.forEach(connection -> connection.send(number(0)));
            case "push" -> accepted.forEach(connection -> push(connection, 0));
            case "finish" -> finishing = true;
            case "drop" -> drop(order[1], Integer.parseInt(order[2]));
            case "cycle" -> cycle(order[1], Integer.parseInt(order[2]));
            case "flood" -> flood(dialled.get(0));
            case "resume" -> accepted.forEach(Connection::resume);
            case "workers" ->
                System.out.println("workers in use: "
                        + accepted.stream().map(Connection::worker).distinct().count());
            case "usage" -> printUsage();
            default -> throw new IllegalArgumentException(order[0]);
        }
    }

    private void connect(String peer) {
        long start = System.nanoTime();
        dialled.add(node.connect(peer, new Client()).join());
        System.out.println("connected in " + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) + " ms");
    }

    /** Sends numbers to a dialler that has sent none, and so only listens. */
    private void push(Connection connection, long next) {
        if (finishing) {
            connection.close();
        } else {
            connection.send(number(next));
            connection.worker().schedule(() -> push(connection, next + 1), Duration.ofMillis(5));
        }
    }

    /** Sends 16 bytes on each of some new connections and closes them, without waiting for either. */
    private void drop(String peer, int count) {
        for (int i = 0; i < count; i++) {
            Connection connection = node.connect(peer, (from, message) -> {}).join();
            connection.send(new byte[16]);
            connection.close();
        }
    }

    private void cycle(String peer, int count) {
        for (int i = 0; i < count; i++) {
            Connection connection =
                    node.connect(peer, (from, message) -> from.close()).join();
            connection.send(new byte[1000]);
            connection.closed().join();
        }
        System.out.println("cycled");
    }

    /** Sends until a message is refused. */
    private static void flood(Connection connection) throws InterruptedException {
        ByteBuffer message = ByteBuffer.allocate(64 * 1024);
        int count = 0;
        while (connection.offer(message, Duration.ofSeconds(1)) == SendResult.SENT) {
            count++;
        }
        System.out.println("flooded with " + count + " messages of 64 KiB");
    }

    private void printUsage() throws IOException {
        System.gc();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        String resident = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssAnon:"))
                .findFirst()
                .orElseThrow()
                .replaceAll("\\D", "");
        System.out.println("usage: threads="
                + ManagementFactory.getThreadMXBean().getThreadCount()
                + " direct=" + direct
                + " resident=" + Long.parseLong(resident) * 1024
                + " heap="
                + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }

    private static byte[] number(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
    }

    private static String describe(WeftException failure) {
        return failure.code() + " " + failure.getMessage().replace('\n', ' ');
    }

    /** Prints a connection's events. */
    private abstract static class Narrator implements MessageHandler {
        abstract String side();

        private void printPath(String event, ConnectionPath path) {
            System.out.println(side() + " " + event + ": " + path.transport() + " " + path.localDevice() + " "
                    + path.localAddress() + " -> " + path.remoteDevice() + " " + path.remoteAddress() + ": "
                    + path.reason());
        }

        @Override
        public void onOpen(Connection connection) {
            printPath("open", connection.path());
        }

        @Override
        public void onPathChanged(Connection connection, ConnectionPath previous) {
            printPath("moved", connection.path());
        }

        @Override
        public void onClose(Connection connection, WeftException failure) {
            System.out.println(side() + (failure == null ? " closed" : " failed: " + describe(failure)));
        }
    }

    /** Checks that numbers come back in turn, and sends the next, until the order to finish. */
    private final class Client extends Narrator {
        private long expected;
        private int sinceFinishing;

        @Override
        String side() {
            return "dialled";
        }

        @Override
        public void onMessage(Connection from, Message message) {
            if (message.getLong(0) != expected) {
                throw new IllegalStateException("got " + message.getLong(0) + " for " + expected);
            }
            if (expected++ == 0) {
                System.out.println("streaming");
            }
            if (from.counters().messagesSent() == 0) {
                return;
            }
            if (finishing && ++sinceFinishing == FINAL_ROUND_TRIPS) {
                from.close();
            } else {
                from.worker().schedule(() -> from.send(number(expected)), Duration.ofMillis(20));
            }
        }
    }

    /** Echoes, or in the manners {@code paused} and {@code late} counts. */
    private final class Server extends Narrator {
        @Override
        String side() {
            return "accepted";
        }

        @Override
        public void onOpen(Connection connection) {
            // A test may give its next order as soon as it sees the line.
            accepted.add(connection);
            super.onOpen(connection);
            if (!manner.equals("echo")) {
                connection.pause();
            }
            if (manner.equals("late")) {
                connection.worker().schedule(connection::resume, Duration.ofMillis(200));
            }
        }

        @Override
        public void onMessage(Connection from, Message message) {
            if (manner.equals("echo")) {
                from.send(message);
            } else {
                System.out.println("received " + received.incrementAndGet() + " of " + message.size() + " bytes");
            }
        }

        @Override
        public void onClose(Connection connection, WeftException failure) {
            accepted.remove(connection);
            super.onClose(connection, failure);
        }
    }
}
