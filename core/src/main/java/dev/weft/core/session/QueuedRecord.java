package dev.weft.core.session;

/**
 * An operation's record in a {@link SendQueue}. The worker calls one of these, once. It is no interface, because
 * every queued message is tested for it, and a failing test for an interface is slow.
 */
abstract class QueuedRecord {
    abstract void enter();

    abstract void drop();
}
