package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.Timers;
import dev.weft.core.wire.Expose;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets the peer reach this end's regions through one link itself. */
final class Exposures {
    /** How many regions one link reaches at a time. The others go by frames. */
    static final int MOST = 1024;

    /** How long a peer gets to let go of a region. Taking it away while it is in use may cost the link. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Map<Long, Exposed> byKey = new HashMap<>();
    private final EventLoop loop;
    private final RemoteMemoryLink link;
    private final LinkNotes notes;
    private final SessionHooks session;
    private boolean isLeft;

    Exposures(EventLoop loop, RemoteMemoryLink link, LinkNotes notes, SessionHooks session) {
        this.loop = loop;
        this.link = link;
        this.notes = notes;
        this.session = session;
    }

    /** Returns whether the link has taken the region. */
    boolean offer(SharedRegion region) {
        MemoryRange range = region.range();
        if (range != null
                && region.size() > 0
                && byKey.size() < MOST
                && !byKey.containsKey(region.key())
                && !notes.isSwamped()) {
            Exposed exposed = new Exposed(region);
            link.expose(range, region.access, exposed::announce).ifPresent(exposed::start);
        }
        return byKey.containsKey(region.key());
    }

    /** Says that the link is no longer read, so that the peer cannot be asked to let go. */
    void onLeft() {
        isLeft = true;
    }

    /** Says that the peer has let go. */
    void onRetracted(long key) {
        Exposed exposed = byKey.get(key);
        if (exposed != null && exposed.deadline != null) {
            exposed.revoke();
        }
    }

    /** Ends all of them, for a link or a session that is over. */
    void revokeAll() {
        List.copyOf(byKey.values()).forEach(Exposed::revoke);
    }

    private final class Exposed {
        private final SharedRegion region;
        private final Runnable stop = this::retract;
        private RemoteMemoryLink.@Nullable Exposure exposure;
        private Timers.@Nullable Timer deadline;
        private boolean isAnnounced;

        Exposed(SharedRegion region) {
            this.region = region;
        }

        void start(RemoteMemoryLink.Exposure started) {
            exposure = started;
            region.hold();
            byKey.put(region.key(), this);
            region.addUser(stop);
        }

        void announce(byte[] descriptor) {
            isAnnounced = true;
            notes.add(Frame.EXPOSE, new Expose(region.key(), region.size(), region.access, descriptor)::encode);
        }

        private void retract() {
            if (!isAnnounced || isLeft) {
                revoke();
            } else if (deadline == null) {
                notes.add(Frame.RETRACT, new Subject(region.key())::encode);
                deadline = loop.timers().create(this::onDeadline);
                deadline.startFromNow(PATIENCE_NANOS);
            }
        }

        void revoke() {
            if (!byKey.remove(region.key(), this)) {
                return;
            }
            if (deadline != null) {
                deadline.cancel();
            }
            CompletableFuture<Void> revoked = Objects.requireNonNull(exposure).revoke();
            revoked.whenComplete((done, failure) -> region.letGo());
            region.removeUser(stop);
        }

        private void onDeadline() {
            try {
                revoke();
            } catch (RuntimeException | Error e) {
                session.onFault(e);
            }
        }
    }
}
