package dev.weft.core.session;

import dev.weft.core.link.Channel;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameHeader;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Reset;
import dev.weft.core.wire.Resume;
import dev.weft.core.wire.Subject;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Turns what arrives on the primary lane into events, as {@link SessionConnection} does for the application's calls. Message bytes
 * go straight to the receiver, and all else to the session. Whatever they throw fails the session, not the link.
 */
final class LaneReader implements Channel.Owner {
    private final Session session;
    private final Receiver receiver;
    private final Lane lane;
    private final FrameHeader frame;
    private final DataPlane data;
    private final PieceReader pieces;

    LaneReader(Session session, DataPlane data, Lane lane) {
        this.session = session;
        this.data = data;
        this.receiver = data.receiver;
        this.lane = lane;
        this.frame = lane.channel.header();
        this.pieces = new PieceReader(data, frame);
    }

    @Override
    public void onHeader(FrameHeader same) throws ProtocolException {
        if (frame.type == Frame.RESET) {
            return;
        }
        if (lane.isAttached() ? frame.type < Frame.DATA : frame.type != Frame.ATTACHED) {
            throw FrameParser.unexpected(frame.type);
        }
        try {
            if (lane.isAttached()) {
                session.onHeader(lane, frame);
            }
            if (frame.type == Frame.DATA) {
                receiver.checkCredit(frame.length);
            } else if (frame.type == Frame.PIECE) {
                pieces.onHeader();
            }
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    @Override
    public void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {
        try {
            lane.onArrived(length);
            if (frame.type == Frame.DATA) {
                receiver.onData(bytes, index, length);
            } else {
                pieces.onBytes(bytes, index, length);
            }
            session.onReceived();
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    @Override
    public @Nullable ByteBuffer receiveTarget(int limit) {
        try {
            return frame.type == Frame.PIECE ? pieces.target(limit) : null;
        } catch (RuntimeException | Error e) {
            session.onFault(e);
            return null;
        }
    }

    @Override
    public void onTargetFilled(int count) throws ProtocolException {
        try {
            lane.onArrived(count);
            pieces.onTargetFilled(count);
            session.onReceived();
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    @Override
    public void onDataEnd(int flags) {
        if ((flags & Frame.ACK_NOW) != 0) {
            receiver.onAsked();
            session.answer();
        }
    }

    @Override
    public void onFrame(int type, int flags, byte[] body) throws ProtocolException {
        try {
            switch (type) {
                case Frame.RESET -> session.onReset(Reset.decode(body));
                case Frame.ATTACHED ->
                    session.onAttached(
                            lane,
                            frame.acknowledged,
                            frame.limit,
                            Resume.decode("ATTACHED", body).offset());
                case Frame.GO_AWAY -> session.onGoAway();
                case Frame.END -> session.onPeerEnded(frame.has(Frame.CLOSE));
                case Frame.BYE -> session.onBye();
                default -> onFlowFrame(type, body);
            }
            onDataEnd(flags);
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    @Override
    public void onWritable() {
        session.requestService();
    }

    @Override
    public void onLost(IOException cause) {
        try {
            receiver.checkBuffer();
            session.onLinkLost(cause);
        } catch (RuntimeException | Error e) {
            session.onFault(e);
        }
    }

    private void onFlowFrame(int type, byte[] body) throws ProtocolException {
        switch (type) {
            case Frame.ADMIT -> data.onAdmit(frame);
            case Frame.REWIND -> data.onRewind(Resume.decode("REWIND", body).offset(), frame.limit);
            case Frame.REWOUND -> data.onRewound();
            case Frame.DONE ->
                data.operations().outbound.onDone(Subject.decode("DONE", body).id());
            case Frame.QUERY ->
                data.operations().inbound.onQuery(Subject.decode("QUERY", body).id());
            case Frame.EXPOSE, Frame.RETRACT, Frame.RETRACTED, Frame.MOVED ->
                data.operations().directLanes.onFrame(lane, type, body);
            case Frame.SETTLE, Frame.SETTLED -> data.operations().settlement.onFrame(type, body);
            case Frame.LEASE -> data.leases.onLease(body);
            case Frame.BEAT -> data.onBeat(Subject.decode("BEAT", body).id());
            case Frame.DROP -> data.onDrop(Subject.decode("DROP", body).id());
            default -> throw FrameParser.unexpected(type);
        }
        session.requestService();
    }
}
