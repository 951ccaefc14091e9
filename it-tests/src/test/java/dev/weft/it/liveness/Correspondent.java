package dev.weft.it.liveness;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Message;
import dev.weft.MessageHandler;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.WeftException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An application that sends numbered messages, checks those that it gets, and times acknowledgements and failures. It
 * answers each order of a {@link Remote} with one line. Its clock is the test's, since Linux has one for all processes.
 */
public final class Correspondent implements MessageHandler {
    private final Node node;
    private final ScheduledExecutorService sender = Executors.newSingleThreadScheduledExecutor();
    private final Map<Connection, Line> lines = new ConcurrentHashMap<>();
    private final Map<String, Line> linesByRole = new HashMap<>();
    private final BlockingQueue<Line> opened = new LinkedBlockingQueue<>();
    private Listener listener;

    private Correspondent(Node node) {
        this.node = node;
    }

    public static void main(String[] arguments) throws Exception {
        NodeBuilder builder = Weft.builder();
        for (int i = 1; i < arguments.length; i += 2) {
            String[] setting = arguments[i].split("=", 2);
            builder.set(setting[0], setting[1]);
        }
        Correspondent self = new Correspondent(builder.open());
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            int number = 0;
            for (String order; (order = orders.readLine()) != null; ) {
                String answer;
                try {
                    answer = self.obey(order.split(" ", -1));
                } catch (CompletionException e) {
                    answer = "failed " + describe(e.getCause());
                }
                System.out.println("answer " + ++number + ": " + answer);
            }
        } catch (RuntimeException e) {
            System.err.println("Cannot obey: " + e);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private String obey(String[] order) throws InterruptedException {
        switch (order[0]) {
            case "listen" -> {
                listener = node.listen(order[1], this);
                return listener.peer();
            }
            case "unlisten" -> listener.close();
            case "connect" -> {
                node.connect(order[1], this).join();
                linesByRole.put("dialled", opened.take());
            }
            case "accept" -> linesByRole.put("accepted", opened.take());
            default -> {
                return linesByRole.get(order[0]).obey(order[1], order.length > 2 ? Integer.parseInt(order[2]) : 0);
            }
        }
        return "done";
    }

    private static String describe(Throwable failure) {
        return (failure instanceof WeftException known ? known.code() + " " + known.getMessage() : failure.toString())
                .replace('\n', ' ');
    }

    private static ByteBuffer content(long number, int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(number).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }

    @Override
    public void onOpen(Connection connection) {
        Line line = new Line(connection);
        lines.put(connection, line);
        opened.add(line);
    }

    @Override
    public void onMessage(Connection from, Message message) {
        long number = lines.get(from).received.getAndIncrement();
        if (!content(number, message.size()).equals(ByteBuffer.wrap(message.toByteArray()))) {
            from.abort("message " + number + " is not the one that was sent");
        }
    }

    @Override
    public void onClose(Connection connection, WeftException failure) {
        long now = System.nanoTime();
        lines.remove(connection).end.complete(now + " " + (failure == null ? "closed" : describe(failure)));
    }

    /** One connection. */
    private final class Line {
        private final Connection connection;
        private final AtomicLong sent = new AtomicLong();
        private final AtomicLong received = new AtomicLong();
        private final AtomicLong longestWait = new AtomicLong();
        private final CompletableFuture<String> end = new CompletableFuture<>();
        private Future<?> stream = CompletableFuture.completedFuture(true);

        Line(Connection connection) {
            this.connection = connection;
        }

        String obey(String verb, int size) {
            switch (verb) {
                case "stream" ->
                    stream = sender.scheduleWithFixedDelay(
                            () -> send(sent.get() % 20 == 0 ? 100_000 : 1_000), 0, 10, TimeUnit.MILLISECONDS);
                case "hush" -> stream.cancel(false);
                case "send" -> sendInTurn(size);
                case "deliver" -> {
                    sendInTurn(size).join();
                    return Long.toString(longestWait.getAndSet(0));
                }
                case "status" -> {
                    return connection.path().transport() + " "
                            + connection.path().localDevice() + " "
                            + connection.counters().failovers() + " " + sent + " " + received;
                }
                case "close" -> connection.close();
                case "end" -> {
                    return end.join();
                }
                default -> throw new IllegalArgumentException(verb);
            }
            return "done";
        }

        private CompletableFuture<Void> sendInTurn(int size) {
            return CompletableFuture.supplyAsync(() -> send(size), sender).join();
        }

        private CompletableFuture<Void> send(int size) {
            long start = System.nanoTime();
            return connection
                    .send(content(sent.getAndIncrement(), size))
                    .thenRun(() -> longestWait.accumulateAndGet(System.nanoTime() - start, Math::max));
        }
    }
}
