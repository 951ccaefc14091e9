package dev.weft.core.session;

/** An operation's record in a {@link SendQueue}. The worker calls one of these, once. */
interface QueuedRecord {
    void enter();

    void drop();
}
