package dev.weft.bench;

import dev.weft.Node;
import dev.weft.cli.load.Responder;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stream between two nodes that each have {@link #PEERS} {@link StalledPeers}, whose cost is {@link Metric#MEMORY}.
 * The traffic is that of {@link WeftContender} or, given {@link #COPYING}, of {@link WeftSendContender}.
 */
public final class WeftStalledContender implements Contender {
    static final String PEERS = "stalled:peers";
    static final String COPYING = "stalled:copying";

    /** The first stalled peers take branches that the warm-up did not, so both JVMs compile their hot code again. */
    private static final Duration RECOMPILATION = Duration.ofSeconds(4);

    private boolean hasMetPeers;

    @Override
    public Server serve(Work work) throws IOException, InterruptedException {
        Node node = WeftContender.open(work, "server:");
        StalledPeers peers = stall(node, work);
        String address =
                WeftContender.listen(node, work, isCopying(work) ? WeftSendContender.ANSWERER : new Responder());
        return new Server(address, () -> {
            try (node;
                    peers) {
                return cost(peers);
            }
        });
    }

    @Override
    public Map<Metric, Double> run(String address, Work work, Duration leadIn, Duration length)
            throws IOException, InterruptedException {
        try (Node node = WeftContender.open(work, "client:");
                StalledPeers peers = stall(node, work)) {
            if (peers != null && !hasMetPeers) {
                hasMetPeers = true;
                measure(node, address, work, Duration.ZERO, RECOMPILATION);
            }
            Map<Metric, Double> figures = measure(node, address, work, leadIn, length);
            figures.putAll(cost(peers));
            return figures;
        }
    }

    private static Map<Metric, Double> measure(Node node, String address, Work work, Duration leadIn, Duration length)
            throws InterruptedException {
        return isCopying(work)
                ? WeftSendContender.measure(node, address, work, leadIn, length)
                : WeftContender.measure(node, address, work, leadIn, length);
    }

    private static boolean isCopying(Work work) {
        return work.options().containsKey(COPYING);
    }

    private static @Nullable StalledPeers stall(Node node, Work work) throws IOException, InterruptedException {
        int count = Integer.parseInt(work.option(PEERS, "0"));
        return count == 0 ? null : new StalledPeers(node, work.option("transports", "auto"), count);
    }

    private static Map<Metric, Double> cost(@Nullable StalledPeers peers) {
        if (peers == null) {
            return Map.of();
        }
        peers.requireOpen();
        return Map.of(Metric.MEMORY, (double) peers.heldBytes());
    }
}
