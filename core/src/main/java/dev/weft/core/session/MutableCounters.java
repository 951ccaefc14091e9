package dev.weft.core.session;

import dev.weft.Counters;
import java.lang.invoke.VarHandle;

/**
 * The counters of a connection or an interface. Its worker writes a connection's with plain stores, because even opaque
 * ones took a fifth of the time of a small message.
 */
final class MutableCounters implements Counters {
    long messagesSent;
    long bytesSent;
    long messagesReceived;
    long bytesReceived;
    long retransmits;
    long backPressureEvents;
    long failovers;
    long bytesCarried;
    /** The bytes of pieces in both directions; only a connection's. */
    long pieceBytes;

    /** Adds what a lane has done, which {@link #addDifference} leaves out. */
    synchronized void addCarried(long bytes, long repeats) {
        bytesCarried += bytes;
        retransmits += repeats;
    }

    /** Adds how far {@code now} is ahead of {@code before}. Several workers may call it on an interface's counters. */
    synchronized void addDifference(MutableCounters now, MutableCounters before) {
        messagesSent += now.messagesSent - before.messagesSent;
        bytesSent += now.bytesSent - before.bytesSent;
        messagesReceived += now.messagesReceived - before.messagesReceived;
        bytesReceived += now.bytesReceived - before.bytesReceived;
        backPressureEvents += now.backPressureEvents - before.backPressureEvents;
        failovers += now.failovers - before.failovers;
    }

    @Override
    public long messagesSent() {
        return fresh(messagesSent);
    }

    @Override
    public long messagesReceived() {
        return fresh(messagesReceived);
    }

    @Override
    public long bytesSent() {
        return fresh(bytesSent);
    }

    @Override
    public long bytesReceived() {
        return fresh(bytesReceived);
    }

    @Override
    public long retransmits() {
        return fresh(retransmits);
    }

    @Override
    public long backPressureEvents() {
        return fresh(backPressureEvents);
    }

    @Override
    public long failovers() {
        return fresh(failovers);
    }

    @Override
    public long bytesCarried() {
        return fresh(bytesCarried);
    }

    /** Keeps the compiler from lifting the read out of a caller's loop. */
    private static long fresh(long value) {
        VarHandle.acquireFence();
        return value;
    }

    @Override
    public String toString() {
        return "sent " + messagesSent() + " messages (" + bytesSent() + " B), received " + messagesReceived() + " ("
                + bytesReceived() + " B), " + retransmits() + " retransmits, " + backPressureEvents()
                + " back-pressure events, " + failovers() + " failovers";
    }
}
