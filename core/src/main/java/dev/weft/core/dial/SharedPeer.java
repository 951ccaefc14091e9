package dev.weft.core.dial;

import dev.weft.core.loop.Timers;
import dev.weft.core.path.Candidate;
import dev.weft.core.path.Rank;
import dev.weft.core.session.WorkerContext;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** What one worker's dialled sessions to one node have in common, for as long as there are any. */
final class SharedPeer {
    /** One worker's peers. */
    private static final class Table {
        final Map<UUID, SharedPeer> byNode = new HashMap<>();
    }

    /** A pinned session may use fewer paths than another on the same wire. */
    private record Wire(String transport, String localDevice, String remoteDevice, boolean isPinned) {
        static Wire of(Redial.Target target, Candidate path) {
            return new Wire(
                    path.transport(),
                    path.local().device(),
                    path.remote().address().device(),
                    target.known().pin().isPresent());
        }
    }

    private record Return(Wire from, Rank to) {}

    private record Route(Wire wire, int peersWorker) {}

    private final PathHistory history = new PathHistory();
    private final Map<Return, ReturnQueue> returns = new HashMap<>();
    private final Map<Route, Standby> standbys = new HashMap<>();
    private final Map<Integer, SuspectQueue> suspectsByWorker = new HashMap<>();
    private final Timers timers;
    private final Runnable onUnused;
    private int sessions;

    private SharedPeer(Timers timers, Runnable onUnused) {
        this.timers = timers;
        this.onUnused = onUnused;
    }

    /** Returns what is shared about {@code node}, for one more session, which must {@link #leave} once. */
    static SharedPeer join(WorkerContext worker, UUID node) {
        Map<UUID, SharedPeer> peers = worker.shared(Table.class, context -> new Table()).byNode;
        SharedPeer peer =
                peers.computeIfAbsent(node, id -> new SharedPeer(worker.loop().timers(), () -> peers.remove(id)));
        peer.sessions++;
        return peer;
    }

    void leave() {
        if (--sessions == 0) {
            onUnused.run();
        }
    }

    PathHistory history() {
        return history;
    }

    SuspectQueue suspects(Redial.Target target) {
        return suspectsByWorker.computeIfAbsent(
                target.known().welcome().worker(),
                key -> new SuspectQueue(target.worker().loop().clock()));
    }

    ReturnQueue returnQueue(Redial.Target target, Candidate current, Rank best) {
        return returns.computeIfAbsent(
                new Return(Wire.of(target, current), best), key -> new ReturnQueue(timers, () -> returns.remove(key)));
    }

    Standby standby(Redial.Target target, Candidate current) {
        return standbys.computeIfAbsent(
                new Route(Wire.of(target, current), target.known().welcome().worker()),
                key -> new Standby(timers, current, () -> standbys.remove(key)));
    }
}
