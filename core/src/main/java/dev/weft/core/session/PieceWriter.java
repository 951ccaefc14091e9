package dev.weft.core.session;

import dev.weft.core.loop.LoopClock;
import dev.weft.core.memory.Chunk;
import dev.weft.core.wire.Frame;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a session's transfers into pieces, and gives each to a lane. One lane with nothing else to do takes all that its link
 * will. With rails, or with small records beside the pieces, each lane takes only what its {@link LaneWindow} allows.
 */
final class PieceWriter {
    /** Other frames can leave only between pieces, so a piece is not too long. */
    private static final int LONGEST_PIECE = 1 << 20;

    // How long a piece may wait in a lane's queues.
    private static final long WAIT_BESIDE_SMALL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long WAIT_ON_RAILS_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    /** After a small record, more are expected for this long. */
    private static final long SMALL_ECHO_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final OutboundTransfers messages;
    private final Lanes lanes;
    private final MutableCounters counters;
    private final LoopClock clock;
    private final FileLeases leases;
    private long smallRecords;
    private long smallExpectedUntil;
    private boolean isPayloadsTurn;
    private boolean isPaced;

    PieceWriter(OutboundTransfers messages, Lanes lanes, MutableCounters counters, LoopClock clock, FileLeases leases) {
        this.leases = leases;
        this.messages = messages;
        this.lanes = lanes;
        this.counters = counters;
        this.clock = clock;
    }

    /** Returns whether pieces may be waiting for the peer to report what it has seen. */
    boolean isPaced() {
        return isPaced;
    }

    /** Writes the pieces of transfers that were announced before {@code streamSent}. The caller flushes the lanes. */
    void write(Lane primary, @Nullable OutboundPayloads payloads, long streamSent, long ackInterval) {
        boolean isBesideSmall = payloads != null && expectsSmall(payloads);
        if (messages.isEmpty() && (payloads == null || payloads.count() == 0)) {
            isPaced = false;
            return;
        }
        isPaced = isBesideSmall || lanes.hasRails();
        if (isPaced) {
            spread(primary, payloads, streamSent, isBesideSmall ? WAIT_BESIDE_SMALL_NANOS : WAIT_ON_RAILS_NANOS);
            return;
        }
        for (OutboundTransfer next; primary.isReady() && (next = due(payloads, streamSent, false)) != null; ) {
            write(primary, next, LONGEST_PIECE, ackInterval);
        }
    }

    private boolean expectsSmall(OutboundPayloads payloads) {
        long small = counters.messagesSent - payloads.started();
        if (small != smallRecords && payloads.count() > 0) {
            smallExpectedUntil = clock.now() + SMALL_ECHO_NANOS;
        }
        smallRecords = small;
        return clock.now() < smallExpectedUntil;
    }

    private void spread(Lane primary, @Nullable OutboundPayloads payloads, long streamSent, long waitNanos) {
        Rails rails = lanes.rails();
        List<Lane> others = rails == null ? List.of() : rails.lanes();
        if (!others.isEmpty()) {
            // All lanes gather their small frames in one buffer.
            primary.flush();
        }
        if (primary.meter.unasked() > 0 && primary.window().allowance(waitNanos) == 0) {
            // What was written before the pacing began has not asked for the answer that makes room.
            primary.oweHeader(true);
        }
        while (true) {
            Lane lane = quickest(primary, others, waitNanos);
            if (lane == null) {
                return;
            }
            OutboundTransfer next = due(payloads, streamSent, lane.rail > 0);
            if (next != null) {
                LaneWindow window = lane.window();
                int longest = Math.min(LONGEST_PIECE, window.allowance(waitNanos));
                window.beforePiece();
                write(lane, next, longest, 0);
                window.onPiece();
            } else if (lane.rail > 0) {
                // An eager part may be left. The primary takes what keeps it busy until the rails may have the rest.
                others = List.of();
                waitNanos = 0;
            } else {
                return;
            }
        }
    }

    /** Returns the lane with room that would deliver a piece first, unless a piece would only be held up there. */
    private static @Nullable Lane quickest(Lane primary, List<Lane> rails, long waitNanos) {
        Lane best = hasRoom(primary, waitNanos) ? primary : null;
        double tolerated = 2 * primary.window().leastDelay() + primary.window().slack(waitNanos);
        for (int i = 0; i < rails.size(); i++) {
            Lane rail = rails.get(i);
            // A listener knows only from the dialler's first frame that a rail works at both ends.
            if (rail.heard() > 0 && hasRoom(rail, waitNanos)) {
                LaneWindow window = rail.window();
                if ((window.isProbeDue() || window.leastDelay() <= tolerated)
                        && (best == null
                                || window.delay(waitNanos) < best.window().delay(waitNanos))) {
                    best = rail;
                }
            }
        }
        return best;
    }

    private static boolean hasRoom(Lane lane, long waitNanos) {
        return lane.isAttached() && lane.isReady() && lane.window().allowance(waitNanos) > 0;
    }

    /** Messages and payloads take turns. */
    private @Nullable OutboundTransfer due(@Nullable OutboundPayloads payloads, long streamSent, boolean onRail) {
        OutboundTransfer message = messages.due(streamSent);
        message = message != null && (message.isAdmitted || !onRail) ? message : null;
        isPayloadsTurn = !isPayloadsTurn;
        OutboundTransfer payload =
                payloads != null && (isPayloadsTurn || message == null) ? payloads.due(streamSent, onRail) : null;
        return payload != null ? payload : message;
    }

    /** With an {@code ackInterval} of 0, every piece asks for an answer. */
    private void write(Lane lane, OutboundTransfer transfer, int longest, long ackInterval) {
        int offset = transfer.due.start(0);
        Chunk chunk = transfer.bytes.chunkAt(offset);
        int length = Math.min(Math.min(transfer.due.end(0) - offset, chunk.end - chunk.indexOf(offset)), longest);
        transfer.due.takeFirst(length);
        counters.pieceBytes += length;
        // Only a whole message can be acknowledged.
        boolean asks = ackInterval == 0
                || (transfer.due.isEmpty()
                        && !transfer.awaitsAdmission
                        && (transfer.isAwaited || lane.meter.unasked() + length >= ackInterval));
        int mark = chunk.file == null ? FileLeases.PLAIN : leases.lend(lane, length, transfer.round > 0);
        lane.writePiece(transfer, chunk, offset, length, asks ? Frame.ACK_NOW : 0, mark);
    }
}
