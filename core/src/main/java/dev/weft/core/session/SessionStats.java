package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.LaneUse;
import dev.weft.Peer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a session shows of itself: its path and counters, its share of the interfaces' counters, and its log lines. */
final class SessionStats {
    final MutableCounters counters = new MutableCounters();

    /** What has been added to the interfaces' counters so far. */
    private final MutableCounters reported = new MutableCounters();

    private final NodeContext node;
    private final Peer peer;
    private final LaneHistory lanes;
    private volatile ConnectionPath path;
    private @Nullable MutableCounters interfaceCounters;
    private boolean isCounted;

    SessionStats(NodeContext node, Peer peer, ConnectionPath path) {
        this.node = node;
        this.peer = peer;
        this.lanes = new LaneHistory(node);
        this.path = path;
    }

    /** Any thread. */
    ConnectionPath path() {
        return path;
    }

    /** Any thread. */
    List<LaneUse> lanes() {
        return lanes.all();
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
        report(null);
        use(chosen);
        node.pathLog().changed(peer, chosen);
        return previous;
    }

    void lost(String cause) {
        node.pathLog().lost(peer, path, cause);
    }

    void left(Lane lane) {
        lanes.onClosed(lane);
    }

    void railJoined(Lane rail) {
        lanes.onOpened(rail.path);
        setRails(Stream.concat(path.rails().stream(), Stream.of(rail.path)).toList());
        node.pathLog().railJoined(peer, rail.path);
    }

    /** Takes a {@code cause} if the rail was lost. */
    void railLeft(Lane rail, @Nullable String cause) {
        report(rail);
        left(rail);
        setRails(path.rails().stream().filter(other -> !other.equals(rail.path)).toList());
        if (cause != null) {
            node.pathLog().lost(peer, rail.path, cause);
        }
    }

    /** Brings the counters of the interfaces up to date, with what {@code lane} has carried. */
    void report(@Nullable Lane lane) {
        if (lane != null && lane.isAttached()) {
            lanes.report(lane, counters);
        }
        if (interfaceCounters != null) {
            interfaceCounters.addDifference(counters, reported);
            reported.addDifference(counters, reported);
        }
    }

    private void use(ConnectionPath chosen) {
        path = chosen;
        lanes.onOpened(chosen);
        interfaceCounters = node.interfaceCounters(chosen);
    }

    private void setRails(List<ConnectionPath> rails) {
        ConnectionPath now = path;
        path = new ConnectionPath(
                now.transport(),
                now.localDevice(),
                now.remoteDevice(),
                now.localAddress(),
                now.remoteAddress(),
                now.reason(),
                rails);
    }

    @Override
    public String toString() {
        return peer + " at " + path.transport() + " " + path.remoteAddress();
    }
}
