package dev.weft.cli.load;

import org.HdrHistogram.Histogram;

/**
 * The outcome of one burst of traffic.
 *
 * @param size the bytes in each message
 * @param sent how many messages were sent
 * @param messages how many are known to have arrived; for round trips, how many came back
 * @param elapsedNanos from the first send until the last arrival was known
 * @param rttNanos round trips; in a one-way run, those of probes that queue behind the data
 * @param longestPauseNanos the longest wait between two answers
 * @param faults what went wrong since the connection opened
 */
public record Measurement(
        int size,
        long sent,
        long messages,
        long elapsedNanos,
        Histogram rttNanos,
        long longestPauseNanos,
        Faults faults) {
    /** Returns the rate of messages or round trips. */
    public double messagesPerSecond() {
        return elapsedNanos == 0 ? 0 : messages * 1e9 / elapsedNanos;
    }

    /** Returns the rate of payload in one direction. */
    public double bytesPerSecond() {
        return messagesPerSecond() * size;
    }
}
