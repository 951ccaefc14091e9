package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.ErrorCode;
import dev.weft.core.link.Channel;
import dev.weft.core.wire.Attach;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Reset;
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
    private boolean wasCut;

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
        if (!mayOffer()) {
            channel.close();
            return;
        }
        Lane rail = add(channel, path, lanes.openRails().nextNumber());
        Attach attach = new Attach(token, epoch, false, 0, path.localDevice(), path.reason(), rail.rail);
        channel.send(Frame.of(Frame.ATTACH, attach.encode()));
    }

    /** Takes a {@code number} of 0 for a rail of another epoch. */
    void accept(Channel channel, ConnectionPath path, int number) {
        if (!hasPrimary() || !lanes.openRails().mayAccept(number)) {
            channel.close();
        } else if (hasRoom()) {
            lanes.openRails().onAttached(add(channel, path, number));
            channel.send(Frame.of(Frame.ATTACHED, new Resume(0).encode()));
        } else {
            channel.send(Frame.of(Frame.RESET, new Reset(ErrorCode.LIMIT, "max-lanes is reached").encode()));
            channel.linger();
        }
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
        Rails rails = lanes.rails();
        boolean hadRails = lanes.hasRails();
        if (rails != null && hadRails) {
            rails.tick();
        }
        if (redialler != null) {
            steer(redialler, rails);
        }
        return hadRails;
    }

    private void steer(Redialler dialler, @Nullable Rails rails) {
        long now = worker.loop().clock().awake();
        if (bulk.tick(counters.pieceBytes, now) && mayOffer()) {
            dialler.onBulk();
        }
        if (rails != null && bulk.isQuiet(now)) {
            rails.dropAll();
        }
        boolean isCut = rails != null && rails.isPrimaryCut();
        if (isCut) {
            dialler.onCut(Rails.SILENT);
        } else if (wasCut) {
            dialler.onCutDisproved();
        }
        wasCut = isCut;
    }

    private boolean hasPrimary() {
        Lane primary = lanes.current();
        return primary != null && primary.isAttached();
    }

    private boolean hasRoom() {
        Rails rails = lanes.rails();
        return (rails == null ? 1 : 1 + rails.lanes().size()) < worker.limits().maxLanes();
    }

    private boolean mayOffer() {
        Rails rails = lanes.rails();
        return hasPrimary() && hasRoom() && (rails == null || rails.mayOffer());
    }

    private Lane add(Channel channel, ConnectionPath path, int number) {
        Lane rail = new Lane(channel, path, number, worker.loop().clock(), worker.batch());
        Rails rails = lanes.openRails();
        rails.add(rail);
        channel.handTo(new RailReader(session, data, rails, rail));
        return rail;
    }
}
