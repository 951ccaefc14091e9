package dev.weft.core.session;

import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import java.net.ProtocolException;

/**
 * Keeps an owner's stream open for the direct accesses that its peer has begun. The owner cannot see them, and one that loses
 * its link needs an answer by frames. So before its end it sends {@code SETTLE}, on each new lane, until it has {@code SETTLED}.
 */
final class Settlement {
    private static final long UNKNOWN = -1;

    private final DirectLanes lanes;
    private final DirectAccesses own;
    private final SessionHooks session;
    private boolean isAsking;
    private boolean hasAskedOnLane;
    private boolean owesAnswer;

    /** How many resumed accesses the peer has sent in all. Its answer can overtake them. */
    private long resumedDue = UNKNOWN;

    private long resumedSeen;

    Settlement(DirectLanes lanes, DirectAccesses own, SessionHooks session) {
        this.lanes = lanes;
        this.own = own;
        this.session = session;
    }

    /** For a session that sends nothing new: asks the peer if need be, and returns whether all that it began has got here. */
    boolean settle() {
        if (!lanes.hasExposed()) {
            return true;
        }
        if (!isAsking) {
            isAsking = true;
            lanes.onEnding();
            session.wake();
        }
        return resumedDue != UNKNOWN && resumedSeen >= resumedDue;
    }

    boolean awaitsPeer() {
        return isAsking && resumedDue == UNKNOWN;
    }

    void onResumed() {
        resumedSeen++;
        if (isAsking) {
            session.wake();
        }
    }

    void onFrame(int type, byte[] body) throws ProtocolException {
        if (type == Frame.SETTLE) {
            own.onPeerEnded();
            owesAnswer = true;
        } else if (isAsking) {
            resumedDue = Math.max(0, Subject.decode("SETTLED", body).id());
        } else {
            throw new ProtocolException("the peer sent SETTLED unasked");
        }
    }

    void onNewLane() {
        hasAskedOnLane = false;
    }

    /** Writes what is due on the primary lane, which the caller flushes. */
    void write(Lane primary) {
        if (awaitsPeer() && !hasAskedOnLane && primary.isReady()) {
            hasAskedOnLane = true;
            primary.writeControl(Frame.SETTLE, 0);
        }
        if (owesAnswer && own.isSettled() && primary.isReady()) {
            owesAnswer = false;
            primary.writeControl(Frame.SETTLED, new Subject(own.resumed()).encode());
        }
    }
}
