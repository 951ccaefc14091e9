package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.weft.Connection;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.testkit.TransportContract.Side;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The nodes and connections of one check. For the test's thread only. */
final class Rig {
    private final TransportContract contract;
    private final Map<String, String> settings = new LinkedHashMap<>();
    private final Map<Side, Node> nodes = new LinkedHashMap<>();
    private final BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
    private final Map<Connection, Long> failoversAtStart = new LinkedHashMap<>();
    private final List<Thread> pollers = new ArrayList<>();
    private @Nullable Listener listener;
    private volatile boolean isDown;

    /** Both ends of one connection. */
    record Pair(End dialler, End acceptor) {}

    Rig(TransportContract contract) {
        this.contract = contract;
    }

    String transport() {
        return contract.transport();
    }

    boolean hasRemoteMemory() {
        return contract.hasRemoteMemory();
    }

    int largestMessage() {
        return contract.largestMessage();
    }

    int messageCount() {
        return contract.messageCount();
    }

    Duration patience() {
        return contract.patience();
    }

    /** Sets a key on the nodes that open from now on. */
    Rig set(String key, String value) {
        settings.put(key, value);
        return this;
    }

    Node node(Side side) {
        return nodes.computeIfAbsent(side, this::open);
    }

    private Node open(Side side) {
        NodeBuilder builder = Weft.builder().set("transports", transport());
        for (String wait : List.of("probe", "connect", "handshake", "peer", "send", "close")) {
            builder.set(wait + "-timeout", contract.patience().toMillis() + "ms");
        }
        contract.configure(side, builder);
        settings.forEach(builder::set);
        Node node = builder.open();
        if ("manual".equals(settings.get("progress"))) {
            node.workers().forEach(this::startPolling);
        }
        return node;
    }

    private void startPolling(Worker worker) {
        Thread poller = new Thread(
                () -> {
                    while (!isDown) {
                        worker.poll(TimeUnit.MILLISECONDS.toNanos(20));
                    }
                },
                "contract-poller");
        poller.setDaemon(true);
        poller.start();
        pollers.add(poller);
    }

    Listener listener() {
        if (listener == null) {
            listener = node(Side.LISTENER)
                    .listen(contract.listenUri(), new End.Events(contract.patience(), accepted::add));
        }
        return listener;
    }

    Pair connect() {
        return connect(listener().peer());
    }

    Pair connect(String peer) {
        Connection connection = await(node(Side.DIALLER).connect(peer, new End.Events(contract.patience(), end -> {})));
        failoversAtStart.put(connection, connection.counters().failovers());
        Pair pair = new Pair(End.of(connection), Waits.take(accepted, contract.patience(), "the listener's onOpen"));
        assertEquals(transport(), connection.path().transport(), "the dialler's transport");
        assertEquals(transport(), pair.acceptor().connection().path().transport(), "the listener's transport");
        return pair;
    }

    <T> T await(CompletableFuture<T> future) {
        return Waits.result(future, contract.patience());
    }

    /** Returns the failure that {@code future} must end with. */
    WeftException awaitFailure(CompletableFuture<?> future) {
        Throwable failure = await(future.handle((result, thrown) -> Optional.ofNullable(thrown)))
                .orElseThrow(() -> new AssertionError("it should have failed"));
        return assertInstanceOf(
                WeftException.class, failure instanceof CompletionException ? failure.getCause() : failure);
    }

    void takeDown(boolean hasPassed) throws InterruptedException {
        try {
            if (hasPassed) {
                failoversAtStart.forEach((connection, before) -> {
                    assertEquals(transport(), connection.path().transport(), "the transport at the end");
                    assertEquals(before, connection.counters().failovers(), "links that broke and were replaced");
                });
            } else {
                failoversAtStart.keySet().forEach(connection -> connection.abort("the check failed"));
            }
        } finally {
            nodes.values().forEach(Node::close);
            isDown = true;
            for (Thread poller : pollers) {
                poller.join(contract.patience().toMillis());
            }
        }
    }
}
