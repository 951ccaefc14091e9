package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.wire.Expose;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import dev.weft.spi.RemoteMemoryLink;
import java.net.ProtocolException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Those of a session's lanes whose links reach memory by themselves. It offers each region on all of them. */
final class DirectLanes {
    /** Only the dialler adds rails, and it cannot see the bulk that the listener's links move. So it is told. */
    private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final EventLoop loop;
    private final Lanes lanes;
    private final Collection<SharedRegion> regions;
    private final MutableCounters counters;
    private final SessionHooks session;

    /** Replaced on the worker only. */
    private volatile List<DirectLane> all = List.of();

    private long unreported;
    private long reportDue;
    private long movedAfterEnd;
    private boolean hasEnded;
    private boolean hasExposed;
    private boolean isShut;

    /** Takes a live view of the session's {@code regions}. */
    DirectLanes(
            EventLoop loop,
            Lanes lanes,
            Collection<SharedRegion> regions,
            MutableCounters counters,
            SessionHooks session) {
        this.loop = loop;
        this.lanes = lanes;
        this.regions = regions;
        this.counters = counters;
        this.session = session;
    }

    /** Returns them in the order in which they were attached. Any thread. */
    List<DirectLane> all() {
        return all;
    }

    /** Any thread. */
    void offer(SharedRegion region) {
        loop.runOrOffer(() -> {
            try {
                adoptNew();
                all.forEach(direct -> expose(region, direct));
            } catch (RuntimeException | Error e) {
                session.onFault(e);
            }
        });
    }

    /** Takes a frame that {@link Frame#isAboutLink is about the link} of {@code lane}. */
    void onFrame(Lane lane, int type, byte[] body) throws ProtocolException {
        adoptNew();
        DirectLane direct = find(lane);
        if (direct == null) {
            // Only the peer's plugin reaches memory, so this end uses frames.
            return;
        }
        switch (type) {
            case Frame.EXPOSE -> direct.windows.onExposed(Expose.decode(body));
            case Frame.RETRACT ->
                direct.windows.onRetract(Subject.decode("RETRACT", body).id());
            case Frame.RETRACTED ->
                direct.exposures.onRetracted(Subject.decode("RETRACTED", body).id());
            default ->
                onMoved(Math.max(0, Math.min(Subject.decode("MOVED", body).id(), Integer.MAX_VALUE)));
        }
    }

    /** Returns whether a link has ever let the peer reach a region. */
    boolean hasExposed() {
        return hasExposed;
    }

    /** Says that this end exposes nothing more, since its stream has ended or the session is over. */
    void stopExposing() {
        isShut = true;
    }

    /** Says that this end is about to end its stream, so that the peer only finishes the accesses that it has begun. */
    void onEnding() {
        hasEnded = true;
    }

    /** Returns how many bytes the peer has reported since then. */
    long movedAfterEnd() {
        return movedAfterEnd;
    }

    /** Counts a large piece that a link has moved as bulk traffic, at both ends. */
    void onBulk(DirectLane direct, int length) {
        counters.pieceBytes += length;
        unreported += length;
        long now = loop.clock().awake();
        if (unreported >= BulkMeter.BULK && now >= reportDue && !direct.notes.isSwamped()) {
            direct.notes.add(Frame.MOVED, new Subject(unreported)::encode);
            unreported = 0;
            reportDue = now + REPORT_NANOS;
        }
    }

    /** Follows the session's lanes. The accesses on a link that has been closed are declined here. */
    void update() {
        List<DirectLane> known = all;
        for (int i = 0; i < known.size(); i++) {
            DirectLane direct = known.get(i);
            if (direct.lane.channel.isClosed()) {
                direct.end();
                all = all.stream().filter(other -> !other.equals(direct)).toList();
            } else if (direct.isUsable()) {
                direct.windows.release();
            }
        }
        adoptNew();
    }

    /** Says that the session has left all its present lanes. */
    void leave() {
        all.forEach(DirectLane::leave);
    }

    /** Only while the lanes' batch is empty. */
    void writeNotes() {
        List<DirectLane> known = all;
        for (int i = 0; i < known.size(); i++) {
            if (known.get(i).isUsable()) {
                known.get(i).notes.write();
            }
        }
    }

    /** Says that the session is over, and that no link uses a buffer. */
    void discard() {
        stopExposing();
        all.forEach(DirectLane::end);
        all = List.of();
    }

    private void onMoved(long bytes) {
        counters.pieceBytes += bytes;
        movedAfterEnd += hasEnded ? bytes : 0;
    }

    private void adoptNew() {
        adopt(lanes.current());
        Rails rails = lanes.rails();
        if (rails != null) {
            rails.lanes().forEach(this::adopt);
        }
    }

    private void adopt(@Nullable Lane lane) {
        RemoteMemoryLink link = lane == null ? null : lane.remoteMemory;
        if (lane != null && link != null && lane.isAttached() && find(lane) == null && !lane.channel.isClosed()) {
            DirectLane direct = new DirectLane(lane, link, loop, session);
            all = Stream.concat(all.stream(), Stream.of(direct)).toList();
            regions.forEach(region -> expose(region, direct));
        }
    }

    private void expose(SharedRegion region, DirectLane direct) {
        // A lane can outlast the session, and nothing would revoke what it exposed then.
        if (!isShut && direct.isUsable()) {
            hasExposed |= direct.exposures.offer(region);
        }
    }

    private @Nullable DirectLane find(Lane lane) {
        List<DirectLane> known = all;
        for (int i = 0; i < known.size(); i++) {
            if (known.get(i).lane.equals(lane)) {
                return known.get(i);
            }
        }
        return null;
    }
}
