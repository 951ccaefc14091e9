package dev.weft.core.session;

import dev.weft.core.memory.Chunk;
import dev.weft.core.wire.Frame;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** Cuts a session's stream into frames for its primary lane, as far as the peer allows, and lets pieces follow. */
final class Transmitter {
    /** Up to this much of the stream, such as a descriptor, leaves in one write with the piece that follows it. */
    private static final int LONGEST_GATHERED = 128;

    private final SendBuffer buffer;
    private final OutboundTransfers transfers;
    private final PieceWriter pieces;
    private long sent;
    private long mostSent;
    private long credit;
    private int rewindsToConfirm;

    Transmitter(SendBuffer buffer, OutboundTransfers transfers, PieceWriter pieces) {
        this.pieces = pieces;
        this.buffer = buffer;
        this.transfers = transfers;
    }

    /** Returns the place in the stream of the next byte to send. */
    long sent() {
        return sent;
    }

    boolean hasUnsent() {
        return sent < buffer.end();
    }

    /** Takes the figures of a peer's header, and returns whether they acknowledge something new. */
    boolean onHeader(Lane lane, long acknowledged, long limit) throws ProtocolException {
        credit = Math.max(credit, limit);
        if (acknowledged == buffer.acknowledged()) {
            return false;
        }
        long most = Math.min(sent, lane.pinned());
        if (acknowledged < buffer.acknowledged() || acknowledged > most) {
            throw new ProtocolException("the peer acknowledged byte " + acknowledged + ", but only "
                    + buffer.acknowledged() + " to " + most + " are open");
        }
        buffer.acknowledge(acknowledged);
        transfers.acknowledge(acknowledged);
        return true;
    }

    /** Goes on, on a new lane, from where the peer says. */
    void resume(Lane lane, long acknowledged, long limit, long offset) throws ProtocolException {
        sent = mostSent;
        onHeader(lane, acknowledged, limit);
        goBack(offset, limit, true);
        rewindsToConfirm = 0;
    }

    /** Sends the stream again from {@code offset}, once the peer raises the limit. */
    void rewind(long offset, long limit) throws ProtocolException {
        goBack(offset, limit, false);
        rewindsToConfirm++;
    }

    /** Writes all that the peer and the links allow, and asks for an acknowledgement after {@code ackInterval} bytes. */
    void transmit(Lane lane, @Nullable OutboundPayloads payloads, long ackInterval) {
        for (; rewindsToConfirm > 0 && lane.isReady(); rewindsToConfirm--) {
            lane.writeControl(Frame.REWOUND, 0);
        }
        while (lane.isReady() && sent < Math.min(buffer.end(), credit)) {
            writeData(lane, !transfers.isEmpty() || (payloads != null && payloads.count() > 0), ackInterval);
        }
        if (!transfers.isEmpty() || payloads != null) {
            pieces.write(lane, payloads, sent, ackInterval);
        }
        if (lane.isReady()) {
            if ((lane.meter.unasked() >= ackInterval && buffer.buffered() > 0) || buffer.awaited.takeLateWatcher()) {
                lane.oweHeader(true);
            }
            if (lane.owesHeader()) {
                lane.writeControl(Frame.DATA, 0);
            }
        }
    }

    private void goBack(long offset, long limit, boolean isNewLane) throws ProtocolException {
        if (offset < buffer.acknowledged() || offset > sent) {
            throw new ProtocolException("the peer asked for the stream from byte " + offset + ", but only "
                    + buffer.acknowledged() + " to " + sent + " are open");
        }
        sent = offset;
        credit = limit;
        transfers.rewind(offset, isNewLane);
    }

    private void writeData(Lane lane, boolean hasTransfers, long ackInterval) {
        long place = sent;
        Chunk chunk = buffer.chunkAt(place);
        int length = (int) Math.min(chunk.end - chunk.indexOf(place), credit - place);
        sent += length;
        mostSent = Math.max(mostSent, sent);
        boolean beforePiece = length <= LONGEST_GATHERED && hasTransfers;
        boolean asks =
                buffer.awaited.asks(place, sent) || (!beforePiece && lane.meter.unasked() + length >= ackInterval);
        if (beforePiece) {
            lane.copyData(chunk, place, length, asks ? Frame.ACK_NOW : 0);
        } else {
            lane.writeData(chunk, place, length, asks ? Frame.ACK_NOW : 0);
        }
    }
}
