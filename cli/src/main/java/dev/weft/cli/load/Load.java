package dev.weft.cli.load;

import dev.weft.Connection;
import dev.weft.Message;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** A pattern of traffic, which runs in bursts on its connection's worker. */
abstract class Load {
    private static final long LONGEST_RTT_NANOS = TimeUnit.DAYS.toNanos(7);

    final Connection connection;
    final int size;

    private final Histogram rttNanos = new Histogram(LONGEST_RTT_NANOS, 3);
    private @Nullable CompletableFuture<Void> burst;
    private long sentBefore;
    private long sendLimit;
    private long arrived;
    private long startNanos;
    private long lastAnswerNanos;
    private long longestPauseNanos;

    Load(Connection connection, int size) {
        this.connection = connection;
        this.size = size;
    }

    /** Returns how many messages or requests have been sent since the connection opened. */
    abstract long sent();

    /** Sends whatever may be sent now. */
    abstract void pump();

    /** Takes a message from the peer. */
    abstract void take(Message message);

    /** Returns what has gone wrong so far. */
    abstract Faults faults();

    /** Forgets the figures so far. */
    final void reset() {
        rttNanos.reset();
        sentBefore = sent();
        arrived = sentBefore;
        longestPauseNanos = 0;
        startNanos = System.nanoTime();
        lastAnswerNanos = startNanos;
    }

    /** Starts to send {@code count} messages, and completes {@code done} when all that were sent have arrived. */
    final void begin(long count, CompletableFuture<Void> done) {
        burst = done;
        sendLimit = sent() + Math.min(count, Long.MAX_VALUE - sent());
        lastAnswerNanos = System.nanoTime();
        pump();
    }

    /** Cuts the burst short. */
    final void end() {
        sendLimit = sent();
        pump();
    }

    final boolean isRunning() {
        return burst != null;
    }

    final long leftToSend() {
        return sendLimit - sent();
    }

    /** Records an answer which shows that the connection's first {@code arrived} messages have arrived. */
    final void answered(long askedNanos, long nowNanos, long arrived) {
        rttNanos.recordValue(Math.min(nowNanos - askedNanos, LONGEST_RTT_NANOS));
        longestPauseNanos = Math.max(longestPauseNanos, nowNanos - lastAnswerNanos);
        lastAnswerNanos = nowNanos;
        this.arrived = arrived;
    }

    final void finish() {
        CompletableFuture<Void> done = Objects.requireNonNull(burst);
        burst = null;
        done.complete(null);
    }

    /** Returns the figures since {@link #reset}. Any thread, once the burst or the connection has ended. */
    final Measurement measurement() {
        return new Measurement(
                size,
                sent() - sentBefore,
                arrived - sentBefore,
                lastAnswerNanos - startNanos,
                rttNanos.copy(),
                longestPauseNanos,
                faults());
    }
}
