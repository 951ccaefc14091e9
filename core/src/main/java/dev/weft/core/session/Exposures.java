package dev.weft.core.session;

import dev.weft.core.link.Channel;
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

/** Lets the peer reach this end's regions through the link itself, where the link can do that. */
final class Exposures {
    /** How many regions one link reaches at a time. The others go by frames. */
    static final int MOST = 1024;

    /** How long a peer gets to let go of a region. Taking it away while it is in use may cost the link. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Map<Long, Exposed> byKey = new HashMap<>();
    private final EventLoop loop;
    private final Lanes lanes;
    private final LinkNotes notes;
    private final SessionHooks session;

    Exposures(EventLoop loop, Lanes lanes, LinkNotes notes, SessionHooks session) {
        this.loop = loop;
        this.lanes = lanes;
        this.notes = notes;
        this.session = session;
    }

    /** Offers a region on the current lane. Any thread. */
    void offer(SharedRegion region) {
        loop.runOrOffer(() -> guarded(() -> expose(region)));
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

    private void expose(SharedRegion region) {
        Lane lane = lanes.current();
        RemoteMemoryLink link = lane == null || !lane.isAttached() ? null : lane.channel.remoteMemory();
        MemoryRange range = region.range();
        if (lane == null
                || link == null
                || range == null
                || lane.channel.isClosed()
                || region.size() == 0
                || byKey.size() >= MOST
                || byKey.containsKey(region.key())
                || notes.isSwamped()) {
            return;
        }
        Exposed exposed = new Exposed(region, lane.channel);
        link.expose(range, region.access, exposed::announce).ifPresent(exposed::start);
    }

    private void guarded(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    private final class Exposed {
        private final SharedRegion region;
        private final Channel channel;
        private final Runnable stop = this::retract;
        private RemoteMemoryLink.@Nullable Exposure exposure;
        private Timers.@Nullable Timer deadline;
        private boolean isAnnounced;

        Exposed(SharedRegion region, Channel channel) {
            this.region = region;
            this.channel = channel;
        }

        void start(RemoteMemoryLink.Exposure started) {
            exposure = started;
            region.hold();
            byKey.put(region.key(), this);
            region.addUser(stop);
        }

        void announce(byte[] descriptor) {
            if (isCurrent()) {
                isAnnounced = true;
                notes.add(Frame.EXPOSE, new Expose(region.key(), region.size(), region.access, descriptor)::encode);
            }
        }

        private void retract() {
            if (!isAnnounced || !isCurrent()) {
                revoke();
            } else if (deadline == null) {
                notes.add(Frame.RETRACT, new Subject(region.key())::encode);
                deadline = loop.timers().create(() -> guarded(this::revoke));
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

        private boolean isCurrent() {
            Lane lane = lanes.current();
            return lane != null && lane.channel.equals(channel);
        }
    }
}
