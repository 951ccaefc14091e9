package dev.weft.core.plugin;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an {@link InventoryCache} current from a thread of its own, for as long as the node listens or connects. It
 * looks for signs of change often, and reads everything seldom, for the changes that give no sign. Any thread.
 */
final class HostWatch {
    /**
     * The watch's times on a host that is quick to read.
     *
     * @param look between looks at the signs of change
     * @param read between whole readings
     * @param idle after the last connect, until a node that does not listen stops watching
     */
    record Pace(Duration look, Duration read, Duration idle) {
        static final Pace USUAL = new Pace(Duration.ofSeconds(1), Duration.ofSeconds(10), Duration.ofMinutes(5));
    }

    private static final Logger LOG = LoggerFactory.getLogger(HostWatch.class);

    /** A large host is watched more slowly, so that it takes about a hundredth of a core, up to a limit. */
    private static final int REST_PER_WORK = 100;

    private static final int MOST_SLOWING = 5;
    /** A reading is no longer trusted after so many missed looks, as when the process was stopped. */
    private static final int LOOKS_TO_MISS = 3;

    private final AtomicBoolean running = new AtomicBoolean();
    private final InventoryCache cache;
    private final Executor threads;
    private final Pace pace;
    private volatile long usedNanos;
    private volatile long pauseNanos;
    private volatile boolean doubted;
    /** How old a reading must be for a failed path to renew it. It grows while that finds nothing. Own thread only. */
    private long doubtAgeNanos;

    /** @param threads ends the watch by an interrupt */
    HostWatch(InventoryCache cache, Executor threads, Pace pace) {
        this.cache = cache;
        this.threads = threads;
        this.pace = pace;
        this.pauseNanos = pace.look().toNanos();
    }

    /** Watches from now on, and returns the latest reading if it is current. It does not block. */
    Optional<Inventory> current() {
        long now = System.nanoTime();
        usedNanos = now;
        if (!running.get() && running.compareAndSet(false, true)) {
            try {
                threads.execute(this::run);
            } catch (RuntimeException | Error e) {
                running.set(false);
                LOG.debug("The host cannot be watched", e);
            }
        }
        return now - cache.confirmedNanos() < LOOKS_TO_MISS * pauseNanos ? cache.latest() : Optional.empty();
    }

    /** Asks for a whole reading soon. */
    void doubt() {
        doubted = true;
    }

    private boolean isWanted() {
        return !cache.subscribers().isEmpty()
                || System.nanoTime() - usedNanos < pace.idle().toNanos();
    }

    private void run() {
        try {
            do {
                TimeUnit.NANOSECONDS.sleep(pauseNanos);
                try {
                    look();
                } catch (RuntimeException | Error e) {
                    // Unconfirmed, the reading expires, and connects read for themselves.
                    LOG.debug("Could not look at the host", e);
                }
            } while (isWanted() || resumes());
        } catch (InterruptedException nodeClosed) {
            Thread.currentThread().interrupt();
        }
    }

    /** Stops, unless somebody has come meanwhile who saw the watch running. */
    private boolean resumes() {
        running.set(false);
        return isWanted() && running.compareAndSet(false, true);
    }

    private void look() {
        long now = System.nanoTime();
        boolean same = cache.confirm();
        pauseNanos = slowed(pace.look(), System.nanoTime() - now);
        long longestAge = slowed(pace.read(), cache.costNanos());
        long age = !same ? 0 : doubted ? Math.min(doubtAgeNanos, longestAge) : longestAge;
        Optional<Inventory> before = cache.latest();
        Inventory after = cache.read(latest -> latest.beganAfter(now - age));
        if (before.isPresent() && !before.get().equals(after)) {
            // A path that a firewall blocks fails in every connect.
            boolean inVain = doubted && after.showsTheSameAs(before.get());
            doubtAgeNanos = inVain ? Math.min(longestAge, 2 * Math.max(doubtAgeNanos, pauseNanos)) : 0;
            doubted = false;
        }
    }

    private static long slowed(Duration usual, long workNanos) {
        return Math.min(MOST_SLOWING * usual.toNanos(), Math.max(usual.toNanos(), REST_PER_WORK * workNanos));
    }
}
