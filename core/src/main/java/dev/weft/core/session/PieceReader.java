package dev.weft.core.session;

import dev.weft.core.session.InboundTransfer.Place;
import dev.weft.core.wire.FrameHeader;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Puts the pieces that one lane brings in their places. Those that are no longer wanted are ignored. */
final class PieceReader {
    /** Below this, a read of its own costs more than the copy that it saves. */
    private static final int SMALLEST_DIRECT_READ = 32 << 10;

    private final DataPlane data;
    private final FrameHeader frame;
    private PieceSink sink;
    /** Where in its transfer the next byte belongs. */
    private int offset;

    PieceReader(DataPlane data, FrameHeader frame) {
        this.data = data;
        this.frame = frame;
        this.sink = data.receiver;
    }

    void onHeader() throws ProtocolException {
        sink = data.onPiece(frame);
        InboundTransfer transfer = sink.find(frame.transfer, frame.round);
        int size = transfer == null ? sink.largest() : transfer.size;
        if (frame.offset < 0 || frame.offset > size - frame.length) {
            throw new ProtocolException("the peer sent a piece that lies outside its message");
        }
        offset = (int) frame.offset;
        data.leases.onPiece(frame.count);
        if (transfer != null && transfer.place == Place.NONE) {
            sink.onUnplaced(transfer);
        }
    }

    void onBytes(ByteBuffer bytes, int index, int length) throws ProtocolException {
        InboundTransfer transfer = trusted();
        if (transfer != null) {
            transfer.store(offset, bytes, index, length);
            sink.onStored(transfer, length);
        }
        offset += length;
    }

    /** Returns where the link can put the next bytes by itself, if that saves anything. */
    @Nullable
    ByteBuffer target(int left) {
        InboundTransfer transfer = placed();
        return transfer != null && (left >= SMALLEST_DIRECT_READ || transfer.place == Place.APPLICATION)
                ? transfer.target(offset, left)
                : null;
    }

    void onTargetFilled(int count) throws ProtocolException {
        InboundTransfer transfer = trusted();
        if (transfer != null) {
            transfer.onFilled(offset, count);
            sink.onStored(transfer, count);
        }
        offset += count;
    }

    /** Like {@link #placed}, for bytes that have been read. If their lease has run out, it asks for them again. */
    private @Nullable InboundTransfer trusted() {
        InboundTransfer transfer = placed();
        if (transfer != null && data.leases.hasExpired(frame.count)) {
            transfer.startRound();
            return null;
        }
        return transfer;
    }

    private @Nullable InboundTransfer placed() {
        InboundTransfer transfer = sink.find(frame.transfer, frame.round);
        return transfer == null || transfer.place == Place.NONE ? null : transfer;
    }
}
