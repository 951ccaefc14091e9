package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Reset;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Turns what arrives on one lane into events of its session, as {@link SessionConnection} does for the application. */
final class LaneReader implements Channel.Owner {
    private final Session session;
    private final Lane lane;

    LaneReader(Session session, Lane lane) {
        this.session = session;
        this.lane = lane;
    }

    @Override
    public void onHeader(int type, int flags, int length, long received, long limit) throws ProtocolException {
        if (type == Frame.RESET) {
            return;
        }
        if (lane.isAttached() ? type < Frame.DATA : type != Frame.ATTACHED) {
            throw FrameParser.unexpected(type);
        }
        session.onHeader(lane, type, flags, length, received, limit);
    }

    @Override
    public void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {
        try {
            session.onData(bytes, index, length);
        } catch (WeftException e) {
            session.fail(e);
        }
    }

    @Override
    public @Nullable ByteBuffer receiveTarget(int limit) {
        return session.receiveTarget(limit);
    }

    @Override
    public void onTargetFilled(int count) throws ProtocolException {
        try {
            session.onTargetFilled(count);
        } catch (WeftException e) {
            session.fail(e);
        }
    }

    @Override
    public void onDataEnd(int flags) {
        if ((flags & Frame.ACK_NOW) != 0) {
            session.answer();
        }
    }

    @Override
    public void onFrame(int type, int flags, byte[] body) throws ProtocolException {
        switch (type) {
            case Frame.RESET -> session.onReset(Reset.decode(body));
            case Frame.ATTACHED -> session.onAttached(lane);
            case Frame.END -> session.onPeerEnded((flags & Frame.CLOSE) != 0);
            case Frame.BYE -> session.onBye();
            default -> throw FrameParser.unexpected(type);
        }
    }

    @Override
    public void onWritable() {
        session.requestService();
    }

    @Override
    public void onLost(IOException cause) {
        session.onLinkLost(cause);
    }
}
