package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.ErrorCode;
import dev.weft.Listener;
import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.spi.TransportProvider;
import dev.weft.testkit.MemoryTransport;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Nodes on two in-memory networks, driven by the test's thread on a virtual clock, so that times are exact. */
final class World implements AfterEachCallback {
    static final String URI = "one://server";

    final MemoryTransport one = MemoryTransport.streams("one");
    final MemoryTransport two = MemoryTransport.streams("two");
    final MemoryTransport three = MemoryTransport.streams("three");
    final Recorder atServer = new Recorder();
    final Recorder atClient = new Recorder();
    /** Nodes that are not polled, as if their process were stopped. */
    final Set<Node> stopped = new HashSet<>();

    private final List<Node> nodes = new ArrayList<>();
    private long nanos;
    /** Whether the clock advances by being read, for calls that drive the workers themselves. */
    boolean ticking;

    Node server;
    Node client;

    Node node(String... settings) {
        return node(List.of(one, two, three), settings);
    }

    Node node(List<TransportProvider> providers, String... settings) {
        NodeBuilder builder = Weft.builder()
                .discovery(false)
                .clock(this::read)
                .blockingExecutor(Runnable::run)
                .set("progress", "manual")
                .set("transports", "one");
        providers.forEach(builder::provider);
        for (String setting : settings) {
            builder.set(setting.substring(0, setting.indexOf('=')), setting.substring(setting.indexOf('=') + 1));
        }
        Node node = builder.open();
        nodes.add(node);
        return node;
    }

    private long read() {
        nanos += ticking ? 100_000 : 0;
        return nanos;
    }

    Listener serve(String... settings) {
        server = node(settings);
        return server.listen(URI, atServer);
    }

    /** Connects a new client, to a new server with the same settings unless there is one. */
    Connection connect(String... settings) {
        if (server == null) {
            serve(settings);
        }
        client = node(settings);
        return connectAgain();
    }

    Connection connectAgain() {
        return await(client.connect(URI, atClient));
    }

    Connection accepted() {
        return atServer.opened.get(atServer.opened.size() - 1);
    }

    <T> T await(CompletableFuture<T> future) {
        until(future::isDone);
        return future.join();
    }

    WeftException failure(CompletableFuture<?> future, ErrorCode code, String text) {
        Throwable thrown =
                assertThrows(CompletionException.class, () -> await(future)).getCause();
        WeftException failure = assertInstanceOf(WeftException.class, thrown);
        assertEquals(code, failure.code(), failure.getMessage());
        assertTrue(failure.getMessage().contains(text), failure.getMessage());
        return failure;
    }

    /** Closes a connection in good order, and checks that neither node then holds any memory. */
    void closeAndCheck(Connection connection) {
        await(connection.close());
        awaitNoMemory();
    }

    void awaitNoMemory() {
        until(() -> client.bufferedBytes() == 0 && server.bufferedBytes() == 0);
    }

    /** Returns the virtual milliseconds that it took. */
    long until(BooleanSupplier condition) {
        long millis = 0;
        for (; !condition.getAsBoolean(); millis++) {
            assertTrue(millis < 120_000, "the condition did not come true in two virtual minutes");
            run(1);
        }
        return millis;
    }

    void run(long millis) {
        for (long i = 0; i < millis; i++) {
            nanos += 1_000_000;
            poll();
        }
    }

    /** Like {@link #run} with a tenth of the passes, for a wait whose details do not matter. */
    void idle(long millis) {
        for (long i = 0; i < millis; i += 10) {
            nanos += 10_000_000;
            poll();
        }
    }

    /** Makes one pass of each worker, without moving the clock. */
    void poll() {
        for (Node node : nodes) {
            if (!stopped.contains(node)) {
                node.workers().forEach(Worker::poll);
            }
        }
    }

    static byte[] message(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        stopped.clear();
        Stream.of(atServer, atClient)
                .flatMap(recorder -> recorder.opened.stream())
                .forEach(open -> open.abort("the test is over"));
        idle(2500);
        assertEquals(
                0,
                one.faults().openLinks()
                        + two.faults().openLinks()
                        + three.faults().openLinks(),
                "links left open");
        nodes.forEach(Node::close);
    }
}
