package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.WeftException;
import dev.weft.core.link.Channel;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import dev.weft.core.wire.Reset;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One link's time as the carrier of a session: it feeds the link's frames to the session's parts. */
final class Carrier implements Channel.Owner {
    private final Session session;
    private final Channel channel;
    private final ConnectionPath path;
    private final Receiver receiver;
    private final Transmitter transmitter;
    private final SendBuffer buffer;
    private final Liveness liveness;
    private final Ending ending;
    private boolean attached;
    private long retransmitsSeen;

    /** Takes over {@code channel}; {@code attached} is false while the dialler waits for {@link Frame#ATTACHED}. */
    Carrier(Session session, Channel channel, ConnectionPath path, boolean attached) {
        this.session = session;
        this.channel = channel;
        this.path = path;
        this.attached = attached;
        this.receiver = session.receiver;
        this.transmitter = session.transmitter;
        this.buffer = session.buffer;
        this.liveness = session.liveness;
        this.ending = session.ending;
        channel.handTo(this);
    }

    Channel channel() {
        return channel;
    }

    boolean isAttached() {
        return attached;
    }

    /** Returns how many packets the link has repeated since the last call. */
    long newRetransmits() {
        long before = retransmitsSeen;
        retransmitsSeen = channel.wire().retransmits();
        return retransmitsSeen - before;
    }

    @Override
    public void onHeader(int type, int flags, int length, long received, long limit) throws ProtocolException {
        if (type == Frame.RESET) {
            return;
        }
        if (!attached) {
            if (type != Frame.ATTACHED) {
                throw FrameParser.unexpected(type);
            }
            transmitter.rewind(received, limit);
            return;
        }
        liveness.onHeard();
        if (type < Frame.DATA || (type == Frame.DATA && length > 0 && ending.hasPeerEnded())) {
            throw FrameParser.unexpected(type);
        }
        if (type == Frame.DATA) {
            receiver.checkCredit(length);
        }
        boolean progress = transmitter.onHeader(received, limit);
        if ((flags & Frame.END_SEEN) != 0) {
            ending.onEndSeen(buffer.buffered() == 0);
            progress = true;
        }
        if (progress || transmitter.unsent() > 0) {
            session.requestService();
        }
        if (progress) {
            buffer.completeAcknowledged();
        }
    }

    @Override
    public void onData(ByteBuffer bytes, int index, int length) throws ProtocolException {
        liveness.onHeard();
        try {
            receiver.onData(bytes, index, length);
        } catch (WeftException e) {
            session.fail(e);
        }
        session.extendCredit();
    }

    @Override
    public @Nullable ByteBuffer receiveTarget(int limit) {
        try {
            return receiver.target(limit);
        } catch (WeftException outOfMemory) {
            // The bytes then come through onData, which fails the session if there is still no memory.
            return null;
        }
    }

    @Override
    public void onTargetFilled(int count) throws ProtocolException {
        liveness.onHeard();
        receiver.onTargetFilled(count);
        session.extendCredit();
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
            case Frame.ATTACHED -> {
                attached = true;
                session.onAttached(path);
            }
            case Frame.END -> session.onPeerEnded((flags & Frame.CLOSE) != 0);
            case Frame.BYE -> {
                ending.onBye();
                session.onBye();
            }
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
