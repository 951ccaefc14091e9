package dev.weft.micrometer;

import dev.weft.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Binds one node's traffic, failures, connections and memory to a registry. An interface gets its meters within about a second
 * of its first connection. The meters read the node's own counters, so they add nothing to the cost of a message. Any thread.
 *
 * <pre>{@code
 * new WeftMetrics(node).bindTo(registry);
 * }</pre>
 */
public final class WeftMetrics implements MeterBinder, AutoCloseable {
    private final List<NodeMeters> bound = new CopyOnWriteArrayList<>();
    private final Node node;
    private final Tags tags;

    /** Makes a binder for the only node of its registry. */
    public WeftMetrics(Node node) {
        this(node, Tags.empty());
    }

    /** Makes a binder whose meters all have {@code tags}. Nodes that share a registry need different ones. */
    public WeftMetrics(Node node, Iterable<Tag> tags) {
        this.node = Objects.requireNonNull(node, "node");
        this.tags = Tags.of(tags);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        NodeMeters meters = new NodeMeters(node, tags, registry);
        bound.add(meters);
        meters.followInterfaces();
    }

    /** Removes the meters from their registries, so that another node can take their names. The node stays open. */
    @Override
    public void close() {
        bound.forEach(NodeMeters::remove);
        bound.clear();
    }
}
