package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.Peer;
import org.jspecify.annotations.Nullable;

/** What a session shows of itself: its path and counters, its share of the interfaces' counters, and its log lines. */
final class Ledger {
    final Tally tally = new Tally();

    /** What has been added to the interfaces' tallies so far. */
    private final Tally reported = new Tally();

    private final NodeContext node;
    private final Peer peer;
    private volatile ConnectionPath path;
    private @Nullable Tally interfaceTally;

    Ledger(NodeContext node, Peer peer, ConnectionPath path) {
        this.node = node;
        this.peer = peer;
        this.path = path;
    }

    /** Any thread. */
    ConnectionPath path() {
        return path;
    }

    void opened(ConnectionPath chosen) {
        use(chosen);
        node.pathLog().chosen(peer, chosen);
    }

    /** Returns the path that was left. */
    ConnectionPath moved(ConnectionPath chosen) {
        ConnectionPath previous = path;
        tally.failovers++;
        report();
        use(chosen);
        node.pathLog().changed(peer, chosen);
        return previous;
    }

    void lost(String cause) {
        node.pathLog().lost(peer, path, cause);
    }

    /** Brings the current interface's counters up to date. */
    void report() {
        if (interfaceTally != null) {
            interfaceTally.addDifference(tally, reported);
            reported.addDifference(tally, reported);
        }
    }

    private void use(ConnectionPath chosen) {
        path = chosen;
        interfaceTally = node.interfaceTally(chosen);
    }

    @Override
    public String toString() {
        return peer + " at " + path.transport() + " " + path.remoteAddress();
    }
}
