package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.core.link.Channel;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Resume;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Decides when a session has rails: it takes the links that are offered, and tells the dialler when to look for some. */
final class RailPolicy {
    private final Session session;
    private final WorkerContext worker;
    private final Lanes lanes;
    private final DataPlane data;
    private final MutableCounters counters;
    private final @Nullable Redialler redialler;
    private final BulkMeter bulk = new BulkMeter();

    /** Makes it; {@code session} only gets the events of the rails' links. */
    RailPolicy(
            Session session,
            WorkerContext worker,
            Lanes lanes,
            DataPlane data,
            MutableCounters counters,
            @Nullable Redialler redialler) {
        this.session = session;
        this.worker = worker;
        this.lanes = lanes;
        this.data = data;
        this.counters = counters;
        this.redialler = redialler;
    }

    List<Channel> channels() {
        Rails rails = lanes.rails();
        return rails == null
                ? List.of()
                : rails.lanes().stream().map(rail -> rail.channel).toList();
    }

    void dial(Channel channel, ConnectionPath path, UUID token, int epoch) {
        if (!hasRoom()) {
            channel.close();
            return;
        }
        Lane rail = add(channel, path, lanes.openRails().nextNumber());
        Attach attach = new Attach(token, epoch, false, 0, path.localDevice(), path.reason(), rail.rail);
        channel.send(Frame.of(Frame.ATTACH, attach.encode()));
    }

    /** Takes a {@code number} of 0 for a rail of another epoch. */
    void accept(Channel channel, ConnectionPath path, int number) {
        if (!hasRoom() || !lanes.openRails().isNew(number)) {
            channel.close();
            return;
        }
        lanes.openRails().onAttached(add(channel, path, number));
        channel.send(Frame.of(Frame.ATTACHED, new Resume(0).encode()));
    }

    /** Allocates nothing. */
    void stopReading() {
        Rails rails = lanes.rails();
        for (int i = 0; rails != null && i < rails.lanes().size(); i++) {
            rails.lanes().get(i).channel.stopReading();
        }
    }

    /** Returns whether it needs the session's service and another tick. */
    boolean tick() {
        long now = worker.loop().clock().awake();
        if (redialler != null && bulk.tick(counters.pieceBytes, now) && hasRoom()) {
            redialler.onBulk();
        }
        Rails rails = lanes.rails();
        if (rails == null || rails.lanes().isEmpty()) {
            return false;
        }
        if (redialler != null && bulk.isQuiet(now)) {
            rails.dropAll();
        } else if (rails.tick() && redialler != null) {
            redialler.onCut("it fell silent while another lane answered");
        }
        return true;
    }

    private boolean hasRoom() {
        Lane primary = lanes.current();
        Rails rails = lanes.rails();
        return primary != null
                && primary.isAttached()
                && (rails == null ? 1 : 1 + rails.lanes().size())
                        < worker.limits().maxLanes();
    }

    private Lane add(Channel channel, ConnectionPath path, int number) {
        Lane rail = new Lane(channel, path, number, worker.loop().clock(), worker.batch());
        Rails rails = lanes.openRails();
        rails.add(rail);
        channel.handTo(new RailReader(session, data, rails, rail));
        return rail;
    }
}
