package dev.weft.bench;

import dev.weft.Listener;
import dev.weft.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stream between two nodes that each have {@link #PEERS} {@link StalledPeers}, whose cost is {@link Metric#MEMORY}.
 * The traffic is that of {@link WeftContender} or, given {@link #COPYING}, of {@link WeftSendContender}. Stalling takes
 * seconds, so a node and its peers stay until the transport changes.
 */
public final class WeftStalledContender implements Contender, AutoCloseable {
    static final String PEERS = "stalled:peers";
    static final String COPYING = "stalled:copying";

    private record Kept(
            String transport, Node node, @Nullable StalledPeers peers) {
        Map<Metric, Double> cost() {
            if (peers == null) {
                return Map.of();
            }
            peers.requireOpen();
            return Map.of(Metric.MEMORY, (double) peers.heldBytes());
        }
    }

    private @Nullable Kept kept;

    @Override
    public Server serve(Work work) throws IOException, InterruptedException {
        Kept own = keep(work, "server:");
        Listener listener = own.node()
                .listen(
                        "tcp://127.0.0.1:0",
                        work.has(COPYING) ? WeftSendContender.answerer() : new WeftContender.Tally());
        return new Server(listener.peer(), () -> {
            listener.shutdown(Duration.ZERO).join();
            return own.cost();
        });
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length)
            throws IOException, InterruptedException {
        Kept own = keep(work, "client:");
        Map<Metric, Double> figures = work.has(COPYING)
                ? WeftSendContender.measure(own.node(), address, work, leadIn, length)
                : WeftContender.measure(own.node(), address, work, leadIn, length);
        figures.putAll(own.cost());
        return figures;
    }

    /** Ends the node and its peers. */
    @Override
    public void close() {
        if (kept != null) {
            if (kept.peers() != null) {
                kept.peers().close();
            }
            kept.node().close();
            kept = null;
        }
    }

    private Kept keep(Work work, String side) throws IOException, InterruptedException {
        String transport = work.option("transports", "auto");
        if (kept == null || !kept.transport().equals(transport)) {
            close();
            Node node = WeftContender.open(work, side);
            int count = Integer.parseInt(work.option(PEERS, "0"));
            kept = new Kept(transport, node, count == 0 ? null : new StalledPeers(node, transport, count));
        }
        return kept;
    }
}
