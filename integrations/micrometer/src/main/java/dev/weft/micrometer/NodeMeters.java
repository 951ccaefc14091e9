package dev.weft.micrometer;

import static io.micrometer.core.instrument.binder.BaseUnits.BYTES;

import dev.weft.Counters;
import dev.weft.ErrorCode;
import dev.weft.Node;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The meters of one node in one registry, which holds the node only weakly. Any thread. */
final class NodeMeters {
    private static final Duration SEARCH_PERIOD = Duration.ofSeconds(1);

    private final List<Meter> meters = new ArrayList<>();
    private final Set<String> interfaces = new HashSet<>();
    private final Node node;
    private final Tags tags;
    private final MeterRegistry registry;
    private boolean isRemoved;

    NodeMeters(Node node, Tags tags, MeterRegistry registry) {
        this.node = node;
        this.tags = tags;
        this.registry = registry;
        gauge(
                "weft.connections",
                null,
                "Open connections",
                open -> open.connections().size());
        gauge("weft.queued", BYTES, "Memory of output that peers have not acknowledged", Node::queuedBytes);
        gauge("weft.memory.used", BYTES, "Memory that counts against the budget", Node::bufferedBytes);
        gauge("weft.memory.max", BYTES, "The budget, max-buffered-bytes", Node::maxBufferedBytes);
        for (ErrorCode code : ErrorCode.values()) {
            meters.add(FunctionCounter.builder("weft.failures", node, failing -> failing.failures(code))
                    .description("Connections and connects that have failed")
                    .tags(tags.and("code", code.name()))
                    .register(registry));
        }
    }

    /** A registry does not say when it is read, so the node's first worker looks for new interfaces. */
    synchronized void followInterfaces() {
        if (isRemoved || registry.isClosed()) {
            return;
        }
        node.interfaceCounters().forEach((name, counters) -> {
            if (interfaces.add(name)) {
                String[] parts = name.split("/", 2);
                addInterface(counters, tags.and("transport", parts[0], "device", parts[1]));
            }
        });
        try {
            node.workers().get(0).schedule(this::followInterfaces, SEARCH_PERIOD);
        } catch (RejectedExecutionException closedNode) {
            // It gets no more interfaces.
        }
    }

    synchronized void remove() {
        isRemoved = true;
        meters.forEach(registry::remove);
        meters.clear();
    }

    private void addInterface(Counters of, Tags where) {
        counter("weft.messages.sent", null, "Messages accepted for sending", of, where, Counters::messagesSent);
        counter("weft.messages.received", null, "Messages delivered", of, where, Counters::messagesReceived);
        counter("weft.sent", BYTES, "Payload accepted for sending", of, where, Counters::bytesSent);
        counter("weft.received", BYTES, "Payload delivered", of, where, Counters::bytesReceived);
        counter("weft.carried", BYTES, "Both directions, with repeats and rails", of, where, Counters::bytesCarried);
        counter("weft.retransmits", null, "Datagrams that Weft sent again", of, where, Counters::retransmits);
        counter("weft.backpressure", null, "Times a sender ran out of room", of, where, Counters::backPressureEvents);
        counter("weft.failovers", null, "Connections that moved away", of, where, Counters::failovers);
    }

    private void counter(
            String name,
            @Nullable String unit,
            String meaning,
            Counters of,
            Tags where,
            ToDoubleFunction<Counters> value) {
        meters.add(FunctionCounter.builder(name, of, value)
                .baseUnit(unit)
                .description(meaning)
                .tags(where)
                .register(registry));
    }

    private void gauge(String name, @Nullable String unit, String meaning, ToDoubleFunction<Node> value) {
        meters.add(Gauge.builder(name, node, value)
                .baseUnit(unit)
                .description(meaning)
                .tags(tags)
                .register(registry));
    }
}
