package dev.weft;

/**
 * Live totals. A request and its answer, of a call or a remote access, each count as a message. Any thread may read them, without a lock; two values need not be from the same instant. Only Weft
 * implements this interface.
 */
public interface Counters {
    /** Returns how many messages were accepted for sending. */
    long messagesSent();

    /** Returns how many messages were handed to the application. */
    long messagesReceived();

    /** Returns the payload bytes of {@link #messagesSent}. */
    long bytesSent();

    /** Returns the payload bytes of {@link #messagesReceived}. */
    long bytesReceived();

    /** Returns how many datagrams Weft sent again. What a kernel or an adapter repeats is not seen here. */
    long retransmits();

    /** Returns how often a sender ran out of room. */
    long backPressureEvents();

    /** Returns how often a connection moved to a new link; for an interface, how often one moved away. */
    long failovers();

    /** Returns what links have carried in both directions, with repeats. For an interface, it includes its work as a rail. */
    long bytesCarried();
}
