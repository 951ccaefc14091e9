package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.LaneUse;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a session has moved over each pair of interfaces. Its worker writes it, and any thread may read it. */
final class LaneHistory {
    /** A peer chooses the names of its devices, so their number needs a bound. The oldest closed one goes. */
    private static final int MOST = 32;

    private static final class Entry {
        final MutableCounters ofInterface;
        ConnectionPath path;
        boolean isOpen = true;
        long sent;
        long received;

        Entry(ConnectionPath path, MutableCounters ofInterface) {
            this.path = path;
            this.ofInterface = ofInterface;
        }
    }

    private final List<Entry> entries = new ArrayList<>(1);
    private final NodeContext node;

    LaneHistory(NodeContext node) {
        this.node = node;
    }

    synchronized List<LaneUse> all() {
        return entries.stream()
                .map(entry -> new LaneUse(entry.path, entry.isOpen, entry.sent, entry.received))
                .toList();
    }

    synchronized void onOpened(ConnectionPath path) {
        Entry known = find(path);
        if (known != null) {
            known.path = path;
            known.isOpen = true;
            return;
        }
        if (entries.size() >= MOST) {
            entries.stream().filter(entry -> !entry.isOpen).findFirst().ifPresent(entries::remove);
        }
        entries.add(new Entry(path, node.interfaceCounters(path)));
    }

    synchronized void onClosed(Lane lane) {
        Entry entry = find(lane.path);
        if (entry != null && entry.path.equals(lane.path)) {
            entry.isOpen = false;
        }
    }

    /** Adds what a lane has done since its last report here, to its interface's counters and to {@code connection}. */
    synchronized void report(Lane lane, MutableCounters connection) {
        Entry entry = find(lane.path);
        if (entry != null) {
            long sent = lane.newlyWritten();
            long received = lane.newlyArrived();
            long repeats = lane.newRetransmits();
            entry.sent += sent;
            entry.received += received;
            entry.ofInterface.addCarried(sent + received, repeats);
            connection.addCarried(sent + received, repeats);
        }
    }

    private @Nullable Entry find(ConnectionPath path) {
        for (int i = 0; i < entries.size(); i++) {
            ConnectionPath known = entries.get(i).path;
            if (known.transport().equals(path.transport())
                    && known.localDevice().equals(path.localDevice())
                    && known.remoteDevice().equals(path.remoteDevice())) {
                return entries.get(i);
            }
        }
        return null;
    }
}
