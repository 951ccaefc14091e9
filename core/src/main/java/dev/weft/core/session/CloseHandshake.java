package dev.weft.core.session;

import dev.weft.core.wire.Frame;
import dev.weft.core.wire.FrameParser;
import java.net.ProtocolException;

/**
 * How far an orderly end has come. Each side sends {@code END} once its last byte is acknowledged, and {@code BYE} once it knows that
 * both sides hold everything. Both are repeated on a new link, so a cut at any point loses nothing.
 */
final class CloseHandshake {
    private boolean goingAway;
    private boolean goAwaySent;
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

    void goAway() {
        goingAway = true;
    }

    /** Returns whether a {@code GO_AWAY} is due, and counts it as sent. */
    boolean takeGoAway() {
        boolean due = goingAway && !goAwaySent;
        goAwaySent = goingAway;
        return due;
    }

    void onNewLane() {
        goAwaySent = false;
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

    /** Returns the type of a frame that is due once all data is acknowledged, and counts it as sent; 0 if there is none. */
    int nextFrame() {
        if (!endSent) {
            endSent = true;
            endEverSent = true;
            return Frame.END;
        }
        if (isDrained() && !byeSent) {
            byeSent = true;
            return Frame.BYE;
        }
        return 0;
    }

    int flagsOf(int type) {
        return standingFlags() | (type == Frame.END ? Frame.ACK_NOW | (closing ? Frame.CLOSE : 0) : 0);
    }

    /** Returns the flags that every frame gets. */
    int standingFlags() {
        return peerEnded ? Frame.END_SEEN : 0;
    }

    /** Returns whether the peer owes an answer to what was sent. */
    boolean isAwaitingPeer() {
        return (endEverSent && !endAcknowledged) || (byeSent && !byeReceived);
    }
}
