package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.SendResult;
import dev.weft.Weft;
import dev.weft.Worker;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/** Two connected nodes that the caller's thread polls in turn. Its loops allocate nothing themselves. */
final class CountingPair implements AutoCloseable {
    private final Node[] nodes = new Node[2];
    private final Worker[] workers = new Worker[2];
    private final ObservedIb[] plugins = new ObservedIb[2];
    private final ByteBuffer message = ByteBuffer.allocate(64);
    private final long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(3);
    private final Connection connection;
    private boolean echoes;
    private long arrived;

    CountingPair(BiFunction<NodeBuilder, Integer, ObservedIb> attach) {
        for (int i = 0; i < 2; i++) {
            NodeBuilder builder = Weft.builder().set("progress", "manual").set("transports", "ib");
            for (String wait : List.of("probe", "connect")) {
                builder.set(wait + "-timeout", "2m");
            }
            plugins[i] = attach.apply(builder, i);
            nodes[i] = builder.open();
            workers[i] = nodes[i].workers().get(0);
        }
        poll();
        Listener listener = nodes[1].listen("ib://*", (from, received) -> {
            if (echoes) {
                from.trySend(received);
            } else {
                arrived++;
            }
        });
        CompletableFuture<Connection> connecting = nodes[0].connect(listener.peer(), (from, received) -> arrived++);
        while (!connecting.isDone()) {
            poll();
        }
        connection = connecting.getNow(null);
    }

    void pingPong(int rounds) {
        echoes = true;
        for (int round = 0; round < rounds; round++) {
            long expected = arrived + 1;
            connection.trySend(message);
            while (arrived < expected) {
                poll();
            }
        }
    }

    /** Sends in bursts of 256, as a producer that gives the worker a pass now and then. */
    void stream(int messages) {
        echoes = false;
        long expected = arrived + messages;
        for (int sent = 0; arrived < expected; poll()) {
            for (int burst = 0;
                    burst < 256 && sent < messages && connection.trySend(message) == SendResult.SENT;
                    burst++) {
                sent++;
            }
        }
    }

    long sendPosts() {
        return plugins[0].calls().sendPosts() + plugins[1].calls().sendPosts();
    }

    /** Returns the native calls of both ends, empty polls included. */
    long calls() {
        return plugins[0].calls().total() + plugins[1].calls().total();
    }

    private void poll() {
        assertTrue(System.nanoTime() < deadline, "the nodes made no progress");
        workers[0].poll();
        workers[1].poll();
    }

    @Override
    public void close() {
        connection.abort("the measurement is over");
        for (int pass = 0; pass < 100; pass++) {
            poll();
        }
        nodes[0].close();
        nodes[1].close();
    }
}
