package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.core.loop.LoopClock;
import dev.weft.core.loop.Timers;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Keeps asking on a few of one worker's dialled sessions, so that a cut is found even if it swallows all that the listener
 * sends: only a dialler can open a new link. Sessions to one peer on one path share their fate, so a few stand for all.
 */
final class IdleProbes {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(125);
    private static final int PER_GROUP = 2;
    private static final int PER_PERIOD = 16;
    private static final long ALARM_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Map<Key, Group> groups = new HashMap<>();
    private final Map<Session, Group> groupsBySession = new HashMap<>();
    private final ArrayDeque<Group> turns = new ArrayDeque<>();
    private final LoopClock clock;
    private final Timers.Timer period;

    private record Key(UUID peer, String transport, String localDevice, String remoteDevice) {}

    private static final class Group {
        final Set<Session> sessions = new LinkedHashSet<>();
        final Key key;
        long alarmedAt = -ALARM_PAUSE_NANOS;

        Group(Key key) {
            this.key = key;
        }
    }

    IdleProbes(LoopClock clock, Timers timers) {
        this.clock = clock;
        this.period = timers.create(this::probe);
    }

    void add(Session session, ConnectionPath path) {
        Key key = new Key(session.peer().nodeId(), path.transport(), path.localDevice(), path.remoteDevice());
        Group group = groups.computeIfAbsent(key, Group::new);
        if (group.sessions.isEmpty()) {
            turns.add(group);
        }
        group.sessions.add(session);
        groupsBySession.put(session, group);
        if (!period.isRunning()) {
            period.start(PERIOD_NANOS);
        }
    }

    void remove(Session session) {
        Group group = groupsBySession.remove(session);
        if (group != null && group.sessions.remove(session) && group.sessions.isEmpty()) {
            groups.remove(group.key);
            turns.remove(group);
        }
    }

    /** Says that a session's path has proved to be cut, so that the others on it check theirs at once. */
    void onCut(Session session) {
        Group group = groupsBySession.get(session);
        if (group != null && clock.now() - group.alarmedAt >= ALARM_PAUSE_NANOS) {
            group.alarmedAt = clock.now();
            List.copyOf(group.sessions).forEach(Session::probeUrgently);
        }
    }

    private void probe() {
        if (turns.isEmpty()) {
            return;
        }
        period.start(PERIOD_NANOS);
        int served = Math.min(turns.size(), PER_PERIOD);
        for (int i = 0; i < served; i++) {
            Group group = turns.remove();
            turns.add(group);
            for (int left = Math.min(group.sessions.size(), Math.min(PER_GROUP, PER_PERIOD / served));
                    left > 0;
                    left--) {
                Session next = group.sessions.iterator().next();
                group.sessions.remove(next);
                group.sessions.add(next);
                next.probeIfIdle(turns.size() > PER_PERIOD);
            }
        }
    }
}
