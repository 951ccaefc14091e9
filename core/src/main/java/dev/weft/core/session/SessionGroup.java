package dev.weft.core.session;

import dev.weft.core.loop.Timers;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The sessions that one listener has accepted on one worker, for its graceful stop. Worker's thread only. */
public final class SessionGroup {
    private final Set<Session> sessions = new LinkedHashSet<>();
    private final CompletableFuture<Void> emptied = new CompletableFuture<>();
    private final Timers.Timer grace;
    private boolean isClosed;

    public SessionGroup(WorkerContext worker) {
        grace = worker.loop().timers().create(() -> List.copyOf(sessions).forEach(Session::close));
    }

    public void add(Session session) {
        sessions.add(session);
        session.whenOver(() -> {
            sessions.remove(session);
            completeIfEmpty();
        });
    }

    /** Says that no more will be added, and returns a future that completes once the last has ended. */
    public CompletableFuture<Void> close() {
        isClosed = true;
        completeIfEmpty();
        return emptied;
    }

    /** Asks the peers to leave, and closes the sessions that are left after {@code graceNanos}. */
    public void goAway(long graceNanos) {
        if (!sessions.isEmpty()) {
            grace.startFromNow(Math.min(graceNanos, Long.MAX_VALUE / 4));
            sessions.forEach(Session::goAway);
        }
    }

    private void completeIfEmpty() {
        if (isClosed && sessions.isEmpty()) {
            grace.cancel();
            emptied.complete(null);
        }
    }
}
