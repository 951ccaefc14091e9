package dev.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.Node;
import dev.weft.NodeBuilder;
import dev.weft.Weft;
import dev.weft.WeftException;
import dev.weft.Worker;
import dev.weft.spi.TransportProvider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Real nodes on one thread under a virtual clock, which jumps ahead whenever none has anything to do. */
final class Simulation implements AutoCloseable {
    private static final long BUSY_STEP_NANOS = 10_000;
    private static final long LONGEST_STEP_NANOS = 45_000_000;

    private final List<MemoryTransport> networks;
    private final List<Node> nodes = new ArrayList<>();
    private final Set<Node> stopped = new HashSet<>();
    private long now;
    private long step = BUSY_STEP_NANOS;

    /** The nodes rank {@code networks} in this order. */
    Simulation(MemoryTransport... networks) {
        this.networks = List.of(networks);
    }

    /** Returns the same seeds each time, but new ones in the soak. System property {@code seed} repeats one. */
    static long[] seeds(int count) {
        Long only = Long.getLong("seed");
        if (only != null) {
            return new long[] {only};
        }
        return (Boolean.getBoolean("soak") ? new SplittableRandom().longs(count) : LongStream.range(0, count))
                .toArray();
    }

    Node node(Consumer<NodeBuilder> settings) {
        return node(networks, settings);
    }

    /** Takes {@code providers} that wrap the networks. */
    Node node(List<? extends TransportProvider> providers, Consumer<NodeBuilder> settings) {
        NodeBuilder builder = Weft.builder()
                .discovery(false)
                .set("transports", networks.stream().map(MemoryTransport::name).collect(Collectors.joining(",")))
                .set("progress", "manual")
                .clock(() -> now)
                .blockingExecutor(Runnable::run);
        providers.forEach(builder::provider);
        settings.accept(builder);
        Node node = builder.open();
        nodes.add(node);
        pass();
        return node;
    }

    /** Stops or resumes polling a node, as a long garbage collection would. */
    void setStopped(Node node, boolean isStopped) {
        if (isStopped) {
            stopped.add(node);
        } else {
            stopped.remove(node);
        }
    }

    Duration elapsed() {
        return Duration.ofNanos(now);
    }

    void pass() {
        int events = 0;
        for (Node node : nodes) {
            for (Worker worker : stopped.contains(node) ? List.<Worker>of() : node.workers()) {
                events += worker.poll();
            }
        }
        step = events > 0 ? BUSY_STEP_NANOS : Math.min(4 * step, LONGEST_STEP_NANOS);
        now += step;
    }

    void runFor(Duration time) {
        for (long end = now + time.toNanos(); now < end; ) {
            pass();
        }
    }

    void runUntil(BooleanSupplier done, Supplier<String> what) {
        long end = now + Duration.ofMinutes(2).toNanos();
        for (int passes = 0; !done.getAsBoolean(); passes++) {
            assertTrue(now < end && passes < 2_000_000, () -> "gave up waiting for " + what.get());
            pass();
        }
    }

    <T> T await(CompletableFuture<T> future) {
        runUntil(future::isDone, () -> "a future");
        return future.join();
    }

    WeftException awaitFailure(CompletableFuture<?> future) {
        Throwable failure = await(future.handle((result, thrown) -> thrown));
        assertTrue(failure != null, "it should have failed");
        return (WeftException) (failure instanceof CompletionException ? failure.getCause() : failure);
    }

    void awaitNoLinks() {
        runUntil(
                () -> networks.stream().allMatch(network -> network.faults().openLinks() == 0),
                () -> "all links to close");
    }

    @Override
    public void close() {
        // From a callback, close does not wait, which it could not do on a clock that only this thread moves.
        stopped.clear();
        nodes.forEach(node -> node.workers().get(0).execute(node::close));
        runFor(Duration.ofSeconds(4));
    }
}
