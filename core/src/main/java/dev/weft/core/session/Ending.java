package dev.weft.core.session;

import dev.weft.core.link.Channel;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import java.net.ProtocolException;

/**
 * How far an orderly end has come. Each side sends {@code END} after its last byte and {@code BYE} once it knows that
 * both sides hold everything. Both are repeated on a new link, so a cut at any point loses nothing.
 */
final class Ending {
    private boolean closing;
    private boolean endSent;
    private boolean endEverSent;
    private boolean endAcknowledged;
    private boolean peerEnded;
    private boolean byeSent;
    private boolean byeReceived;

    /** Makes the {@code END} ask the peer to end too, even if a plain one has left already. */
    void close() {
        if (!closing) {
            closing = true;
            endSent = false;
        }
    }

    boolean isClosing() {
        return closing;
    }

    boolean hasPeerEnded() {
        return peerEnded;
    }

    /** Returns whether both sides have ended, and each holds all the other's bytes. */
    boolean isDrained() {
        return peerEnded && endAcknowledged;
    }

    /** Returns whether the peer knows that too, so that the link is no longer needed. */
    boolean isFinished() {
        return byeSent && byeReceived;
    }

    void onNewLink() {
        endSent = false;
        byeSent = false;
    }

    void onPeerEnded() {
        peerEnded = true;
    }

    void onEndSeen(boolean allAcknowledged) throws ProtocolException {
        if (!endEverSent || !allAcknowledged) {
            throw new ProtocolException("the peer acknowledged an end that it cannot have seen");
        }
        endAcknowledged = true;
    }

    void onBye() throws ProtocolException {
        if (!isDrained()) {
            throw FrameParser.unexpected(Frame.BYE);
        }
        byeReceived = true;
    }

    /** Sends what is due, after all data has left, and returns whether it sent anything. */
    boolean transmit(Transmitter transmitter, Channel channel) {
        boolean sent = false;
        if (!endSent) {
            endSent = true;
            endEverSent = true;
            transmitter.signal(channel, Frame.END, Frame.ACK_NOW | (closing ? Frame.CLOSE : 0));
            sent = true;
        }
        if (isDrained() && !byeSent) {
            byeSent = true;
            transmitter.signal(channel, Frame.BYE, 0);
            sent = true;
        }
        return sent;
    }

    /** Returns whether the peer owes an answer to what was sent. */
    boolean isAwaitingPeer() {
        return (endEverSent && !endAcknowledged) || (byeSent && !byeReceived);
    }
}
