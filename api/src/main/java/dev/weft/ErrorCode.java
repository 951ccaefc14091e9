package dev.weft;

/** The kind of a {@link WeftException}. Later releases may add kinds. */
public enum ErrorCode {
    /** A setting is unknown or has a bad value. */
    BAD_SETTINGS,
    /** A URI or node address is malformed, or names a transport for which there is no plugin. */
    BAD_ADDRESS,
    /** The address could not be bound. */
    LISTEN_FAILED,
    /** No path to the peer works; see {@link NoPathException}. */
    NO_PATH,
    /** One end's application would not talk to the other. */
    REFUSED,
    /** The peer broke the wire protocol. */
    PROTOCOL,
    /** The peer did not answer for {@code peer-timeout}. */
    PEER_TIMEOUT,
    /** Another node now answers at the peer's address. */
    PEER_RESTARTED,
    /** The peer failed the connection, or no longer knows it. */
    PEER_ABORTED,
    /** This side called {@link Connection#abort}. */
    ABORTED,
    /** A callback threw; the exception is the cause. */
    HANDLER_FAILED,
    /** A limit on connections was reached, or the JVM ran out of memory. */
    LIMIT,
    /** The message exceeds {@link Connection#maxMessageSize}. */
    MESSAGE_TOO_LARGE,
    /**
     * {@code send} went on without room up to the node's ceiling, or waited longer than {@code send-timeout}. Or a
     * thread that cannot wait found no room for a call or a remote access, which alone fails.
     */
    QUEUE_FULL,
    /** Draining took longer than {@code close-timeout}. */
    CLOSE_TIMEOUT,
    /** The connection or the node is closed. */
    CLOSED,
    /** A buffer of the application's could not be read or written, such as a mapping of a truncated file. */
    BAD_BUFFER,
    /** An unexpected error interrupted Weft's work on the connection; it is the cause. */
    INTERNAL,
    /** The peer's host closed the link, and the peer cannot be found again: its process has probably ended. */
    PEER_GONE,
    /** The peer's handler answered a call with an error, or threw. */
    CALL_FAILED,
    /** A call had no reply by its deadline. The peer may still have handled it. */
    DEADLINE_EXCEEDED,
    /** The peer refused a remote access: a wrong key, a closed region, a range outside it, or a missing right. */
    ACCESS_DENIED
}
