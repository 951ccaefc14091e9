package dev.weft.core.session;

import dev.weft.WeftException;

/** The events that the application's calls cause in a session when they come through one of its parts. */
interface SessionHooks {
    /** Leads to the session's service. Any thread. */
    void wake();

    /** Like {@link #wake}, on the worker's thread. */
    void requestService();

    /** Writes what is due now. It throws nothing. */
    void flush();

    /** Fails the session for what has interrupted its work. */
    void onFault(Throwable cause);

    /** Refuses further messages and an orderly end, ahead of {@link #onFault}. Any thread. */
    void announceFault(Throwable cause);

    /** Returns why nothing more can be sent. Any thread. */
    WeftException whyClosed();
}
