package dev.weft.core.session;

import dev.weft.core.loop.Timers;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Bounds what links that have joined no session can cost one worker, in memory and in log lines. */
public final class HandshakeLimiter {
    private static final Logger LOG = LoggerFactory.getLogger(HandshakeLimiter.class);
    private static final int LARGE_PROBERS = 64;
    private static final int WARNINGS_PER_PERIOD = 50;
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final Semaphore handshakes;
    private final Semaphore largeProbes = new Semaphore(LARGE_PROBERS);
    private final Timers.Timer period;
    private int warnings;

    HandshakeLimiter(Limits limits, Timers timers) {
        this.handshakes = new Semaphore(limits.maxHandshakes());
        this.period = timers.create(this::endPeriod);
    }

    /** Returns the permits to be in a handshake. */
    public Semaphore handshakes() {
        return handshakes;
    }

    /** Returns the permits to send large probes, which are held in memory whole. */
    public Semaphore largeProbes() {
        return largeProbes;
    }

    /** Returns whether one more warning about such a link may be logged. */
    public boolean mayWarn() {
        if (!period.isRunning()) {
            period.start(PERIOD_NANOS);
        }
        return ++warnings <= WARNINGS_PER_PERIOD;
    }

    private void endPeriod() {
        if (warnings > WARNINGS_PER_PERIOD) {
            LOG.warn("{} more links were dropped or refused in the last minute", warnings - WARNINGS_PER_PERIOD);
        }
        warnings = 0;
    }
}
