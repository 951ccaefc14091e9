package dev.weft.core.session;

import dev.weft.ErrorCode;
import dev.weft.core.link.Channel;
import dev.weft.core.link.Evidence;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Reset;
import dev.weft.core.wire.Subject;
import dev.weft.spi.PeerText;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Takes what arrives on a rail. Of a header, only what it says of this link counts, since the primary may be ahead. */
final class RailReader implements Channel.Owner {
    private final Session session;
    private final DataPlane data;
    private final Rails rails;
    private final Lane lane;
    private final FrameHeader frame;
    private final PieceReader pieces;

    RailReader(Session session, DataPlane data, Rails rails, Lane lane) {
        this.session = session;
        this.data = data;
        this.rails = rails;
        this.lane = lane;
        this.frame = lane.channel.header();
        this.pieces = new PieceReader(data, frame);
    }

    @Override
    public void onHeader(FrameHeader same) throws ProtocolException {
        boolean isExpected = lane.isAttached()
                ? frame.type == Frame.PIECE
                        || frame.type == Frame.BEAT
                        || Frame.isAboutLink(frame.type)
                        || (frame.type == Frame.DATA && frame.length == 0)
                : frame.type == Frame.ATTACHED || frame.type == Frame.RESET;
        if (!isExpected) {
            throw FrameParser.unexpected(frame.type);
        }
        lane.onHeader(frame.seen);
        session.requestService();
        try {
            if (frame.type == Frame.PIECE) {
                pieces.onHeader();
            }
        } catch (RuntimeException | Error e) {
            onFault(e);
        }
    }

    @Override
    public void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {
        try {
            lane.onArrived(length);
            pieces.onBytes(bytes, index, length);
            session.informPeer();
        } catch (RuntimeException | Error e) {
            onFault(e);
        }
    }

    @Override
    public @Nullable ByteBuffer receiveTarget(int limit) {
        try {
            return pieces.target(limit);
        } catch (RuntimeException | Error e) {
            onFault(e);
            return null;
        }
    }

    @Override
    public void onTargetFilled(int count) throws ProtocolException {
        try {
            lane.onArrived(count);
            pieces.onTargetFilled(count);
            session.informPeer();
        } catch (RuntimeException | Error e) {
            onFault(e);
        }
    }

    @Override
    public void onDataEnd(int flags) {
        if ((flags & Frame.ACK_NOW) != 0) {
            lane.oweHeader(false);
            if (frame.type == Frame.PIECE) {
                data.receiver.onAsked();
                session.informPeer();
            }
            session.requestService();
        }
    }

    @Override
    public void onFrame(int type, int flags, byte[] body) throws ProtocolException {
        try {
            if (type == Frame.BEAT) {
                rails.onBeat(lane, Subject.decode("BEAT", body).id(), flags);
                onDataEnd(flags);
            } else if (Frame.isAboutLink(type)) {
                data.operations().directLanes.onFrame(lane, type, body);
                onDataEnd(flags);
            } else if (type == Frame.ATTACHED) {
                rails.onAttached(lane);
                // The listener waits for this before it sends pieces here.
                lane.oweHeader(false);
            } else if (Reset.decode(body).code() == ErrorCode.LIMIT) {
                rails.onLimit(lane);
            } else {
                rails.drop(lane, null);
            }
            session.requestService();
        } catch (RuntimeException | Error e) {
            onFault(e);
        }
    }

    @Override
    public void onWritable() {
        session.requestService();
    }

    @Override
    public void onLost(IOException cause) {
        if (cause instanceof ProtocolException) {
            onFault(cause);
            return;
        }
        try {
            // A peer that no longer needs a rail just closes it.
            rails.drop(lane, Evidence.isClosedByPeer(cause) ? null : PeerText.escape(Channel.describe(cause)));
            session.requestService();
        } catch (RuntimeException | Error e) {
            onFault(e);
        }
    }

    private void onFault(Throwable cause) {
        lane.channel.stopReading();
        session.onFault(cause);
    }
}
