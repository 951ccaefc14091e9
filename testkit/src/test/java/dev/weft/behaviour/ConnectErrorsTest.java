package dev.weft.behaviour;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Connection;
import dev.weft.Node;
import dev.weft.Weft;
import dev.weft.spi.StreamLink;
import dev.weft.spi.StreamPort;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import dev.weft.testkit.MemoryTransport;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The future of a {@code connect} or {@code reach} ends, whatever is thrown into its steps. */
class ConnectErrorsTest {
    private static final String URI = "mem://server";
    private static final long TIMEOUT_NANOS = 10_000_000_000L;
    private static final long STEP_NANOS = 10_000_000;
    /** A worker calls these in every pass, whether or not it connects. */
    private static final List<String> ROUTINE = List.of("poll", "needsSelect", "arm", "disarm", "nanosUntilDeadline");

    private final MemoryTransport network = MemoryTransport.streams("mem");
    private final OutOfMemoryError error = new OutOfMemoryError("thrown by the test");
    private final AtomicInteger callsUntilError = new AtomicInteger(-1);
    private final List<Node> nodes = new ArrayList<>();
    private final Recorder handler = new Recorder();
    private long nanos;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anErrorInAnyCallToThePluginLeavesNoFutureOpen(boolean reach) {
        node(network, Runnable::run).listen(URI, handler);
        Node client = node((TransportProvider) failing(TransportProvider.class, network), Runnable::run);
        int calls = 0;
        CompletableFuture<?> call;
        do {
            callsUntilError.set(++calls);
            call = reach ? client.reach(URI) : client.connect(URI, handler);
            awaitWithinTimeout(call);
        } while (callsUntilError.getAndSet(-1) <= 0);
        call.join();
        assertTrue(calls > 8, calls + " calls");
    }

    @Test
    void anErrorInStartingTheLookUpIsTheFailure() {
        Node client = node(network, task -> {
            throw error;
        });
        CompletableFuture<Connection> connect = client.connect(URI, handler);
        awaitWithinTimeout(connect);
        assertSame(error, assertThrows(CompletionException.class, connect::join).getCause());
    }

    @Test
    void aLookUpThatIsLostEndsAtTheDeadline() {
        CompletableFuture<Connection> connect = node(network, task -> {}).connect(URI, handler);
        awaitWithinTimeout(connect);
        assertEquals(TIMEOUT_NANOS, nanos);
        String message = assertThrows(CompletionException.class, connect::join).getMessage();
        assertTrue(message.contains("the look-up did not finish within connect-timeout"), message);
    }

    @Test
    void aBurstCarriesOnIfTheHelpersAreBlockedAfterItsLookUps() {
        node(network, Runnable::run).listen(URI, handler);
        List<Runnable> tasks = new ArrayList<>();
        Node client = node(network, tasks::add);
        CompletableFuture<?> all = CompletableFuture.allOf(
                Stream.generate(() -> client.connect(URI, handler)).limit(100).toArray(CompletableFuture<?>[]::new));
        step();
        List.copyOf(tasks).forEach(Runnable::run);
        awaitWithinTimeout(all);
        all.join();
    }

    @AfterEach
    void closeTheNodes() {
        handler.opened.forEach(connection -> connection.abort("the test is over"));
        for (int i = 0; i < 4000; i++) {
            step();
        }
        nodes.forEach(Node::close);
    }

    private Node node(TransportProvider provider, Executor blocking) {
        Node node = Weft.builder()
                .discovery(false)
                .provider(provider)
                .clock(() -> nanos)
                .blockingExecutor(blocking)
                .set("progress", "manual")
                .set("transports", "mem")
                .open();
        nodes.add(node);
        return node;
    }

    private void awaitWithinTimeout(CompletableFuture<?> future) {
        long deadline = nanos + TIMEOUT_NANOS;
        while (!future.isDone()) {
            assertTrue(nanos < deadline, "the future is still open");
            step();
        }
    }

    private void step() {
        nanos += STEP_NANOS;
        nodes.forEach(node -> node.workers().get(0).poll());
    }

    /** Wraps a part of a plugin, and the parts that it returns, so that one chosen call throws. */
    private Object failing(Class<?> type, Object real) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            if (!ROUTINE.contains(method.getName()) && callsUntilError.decrementAndGet() == 0) {
                throw error;
            }
            try {
                Object result = method.invoke(real, arguments);
                return Stream.of(Transport.class, StreamPort.class, StreamLink.class)
                        .filter(part -> part.isInstance(result))
                        .findFirst()
                        .map(part -> failing(part, result))
                        .orElse(result);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }
}
