package dev.weft.core.session;

import dev.weft.ConnectionPath;
import dev.weft.core.link.Channel;
import dev.weft.core.wire.Frame;
import java.nio.ByteBuffer;

/** One link of a session, and all that is forgotten with it. */
final class Lane {
    final Channel channel;
    final ConnectionPath path;
    /** The awake time at which the session took it. */
    final long since;

    /** The bytes of the current frame that the link has not taken. */
    int frameLeft;

    private boolean attached;
    private long retransmitsSeen;
    private long received;
    private long limit;
    private int standingFlags;
    private boolean answerDue;
    private boolean askDue;
    private boolean announced;

    Lane(Channel channel, ConnectionPath path, long since) {
        this.channel = channel;
        this.path = path;
        this.since = since;
    }

    /** Returns whether both ends know that it carries the session. */
    boolean isAttached() {
        return attached;
    }

    void onAttached() {
        attached = true;
    }

    /** Sets what the next headers say of the incoming direction. */
    void advertise(long received, long limit, int flags) {
        this.received = received;
        this.limit = limit;
        this.standingFlags = flags;
    }

    /** Returns whether a header has left since the last call. */
    boolean takeAnnounced() {
        boolean was = announced;
        announced = false;
        return was;
    }

    /** Makes a header due even if there is no data; {@code ask} also asks the peer for one. */
    void oweHeader(boolean ask) {
        answerDue = true;
        askDue |= ask;
    }

    boolean owesHeader() {
        return answerDue;
    }

    void putHeader(ByteBuffer out, int index, int type, int flags, int length) {
        Frame.putHeader(out, index, type, flags | standingFlags | (askDue ? Frame.ACK_NOW : 0), length, received, limit);
        answerDue = false;
        askDue = false;
        announced = true;
    }

    /** Returns how many packets the link has repeated since the last call. */
    long newRetransmits() {
        long before = retransmitsSeen;
        retransmitsSeen = channel.wire().retransmits();
        return retransmitsSeen - before;
    }
}
