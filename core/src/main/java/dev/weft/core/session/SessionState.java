package dev.weft.core.session;

/** Where a session is in its life. Losing or changing a lane is no change of state. */
enum SessionState {
    /** The first lane has not been attached. */
    OPENING,
    OPEN,
    /** The application has called {@code close}, and the two ends are draining. */
    CLOSING,
    /** Nothing more is needed of the peer, but a paused application has messages left to take. */
    DELIVERING,
    /** The application has been told of the orderly end; the peer may not know of it yet. */
    TIME_WAIT,
    /** It has failed. The application is told once no link can touch its buffers. */
    FAILING,
    CLOSED;

    boolean needsLane() {
        return this == OPENING || this == OPEN || this == CLOSING || this == TIME_WAIT;
    }

    /** Returns whether it has neither failed nor told the application of its end. */
    boolean isLive() {
        return this == OPENING || this == OPEN || this == CLOSING || this == DELIVERING;
    }

    boolean hasToldApplication() {
        return this == TIME_WAIT || this == CLOSED;
    }

    /** Returns the state after the last exchange with the peer. */
    SessionState afterPeerIsDone() {
        return this == TIME_WAIT ? CLOSED : needsLane() ? DELIVERING : this;
    }

    /** Returns the state after the application's last callback. */
    SessionState afterApplicationIsDone() {
        return needsLane() ? TIME_WAIT : CLOSED;
    }
}
