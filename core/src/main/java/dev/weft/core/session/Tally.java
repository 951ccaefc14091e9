package dev.weft.core.session;

import dev.weft.Counters;
import java.util.concurrent.atomic.AtomicLongArray;

/** The counters of a connection, which its worker writes, or of an interface, which all workers add to. */
final class Tally implements Counters {
    static final int MESSAGES_SENT = 0;
    static final int BYTES_SENT = 1;
    static final int MESSAGES_RECEIVED = 2;
    static final int BYTES_RECEIVED = 3;
    static final int RETRANSMITS = 4;
    static final int BACK_PRESSURE = 5;
    static final int FAILOVERS = 6;
    private static final int COUNT = 7;

    private final AtomicLongArray values = new AtomicLongArray(COUNT);
    private final long[] reported = new long[COUNT];

    /** For the one thread that writes this tally. */
    void add(int counter, long amount) {
        values.setOpaque(counter, values.getPlain(counter) + amount);
    }

    /** Adds to {@code total} what has been counted since the last call. */
    void reportTo(Tally total) {
        for (int counter = 0; counter < COUNT; counter++) {
            long value = values.getPlain(counter);
            if (value != reported[counter]) {
                total.values.addAndGet(counter, value - reported[counter]);
                reported[counter] = value;
            }
        }
    }

    @Override
    public long messagesSent() {
        return values.get(MESSAGES_SENT);
    }

    @Override
    public long messagesReceived() {
        return values.get(MESSAGES_RECEIVED);
    }

    @Override
    public long bytesSent() {
        return values.get(BYTES_SENT);
    }

    @Override
    public long bytesReceived() {
        return values.get(BYTES_RECEIVED);
    }

    @Override
    public long retransmits() {
        return values.get(RETRANSMITS);
    }

    @Override
    public long backPressureEvents() {
        return values.get(BACK_PRESSURE);
    }

    @Override
    public long failovers() {
        return values.get(FAILOVERS);
    }

    @Override
    public String toString() {
        return "sent " + messagesSent() + " messages (" + bytesSent() + " B), received " + messagesReceived() + " ("
                + bytesReceived() + " B), " + retransmits() + " retransmits, " + backPressureEvents()
                + " back-pressure events, " + failovers() + " failovers";
    }
}
