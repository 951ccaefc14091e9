package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.Peer;
import org.jspecify.annotations.Nullable;

/** What a session shows of itself: its path and counters, its share of the interfaces' counters, and its log lines. */
final class SessionStats {
    final MutableCounters counters = new MutableCounters();

    /** What has been added to the interfaces' counters so far. */
    private final MutableCounters reported = new MutableCounters();

    private final NodeContext node;
    private final Peer peer;
    private volatile ConnectionPath path;
    private @Nullable MutableCounters interfaceCounters;
    private boolean isCounted;

    SessionStats(NodeContext node, Peer peer, ConnectionPath path) {
        this.node = node;
        this.peer = peer;
        this.path = path;
    }

    /** Any thread. */
    ConnectionPath path() {
        return path;
    }

    Peer peer() {
        return peer;
    }

    /** Counts the connection against the node's limits, or throws {@link dev.weft.ErrorCode#LIMIT}. */
    void countConnection() {
        node.addConnection();
        isCounted = true;
    }

    /** Only the first call has an effect. */
    void uncountConnection() {
        if (isCounted) {
            isCounted = false;
            node.removeConnection();
        }
    }

    void opened(ConnectionPath chosen) {
        use(chosen);
        node.pathLog().chosen(peer, chosen);
    }

    /** Returns the path that was left. */
    ConnectionPath moved(ConnectionPath chosen) {
        ConnectionPath previous = path;
        counters.failovers++;
        report(0);
        use(chosen);
        node.pathLog().changed(peer, chosen);
        return previous;
    }

    void lost(String cause) {
        node.pathLog().lost(peer, path, cause);
    }

    /** Brings the current interface's counters up to date. */
    void report(long newRetransmits) {
        counters.retransmits += newRetransmits;
        if (interfaceCounters != null) {
            interfaceCounters.addDifference(counters, reported);
            reported.addDifference(counters, reported);
        }
    }

    private void use(ConnectionPath chosen) {
        path = chosen;
        interfaceCounters = node.interfaceCounters(chosen);
    }

    @Override
    public String toString() {
        return peer + " at " + path.transport() + " " + path.remoteAddress();
    }
}
