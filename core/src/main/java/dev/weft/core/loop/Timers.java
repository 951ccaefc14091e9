package dev.weft.core.loop;

import java.util.Comparator;
import java.util.TreeSet;

/** The timers of one worker. Worker's thread only. */
public final class Timers {
    private final TreeSet<Timer> pending =
            new TreeSet<>(Comparator.<Timer>comparingLong(timer -> timer.due).thenComparingLong(timer -> timer.order));
    private final LoopClock clock;
    private long earliest = Long.MAX_VALUE;
    private long started;

    Timers(LoopClock clock) {
        this.clock = clock;
    }

    /** Returns a timer that is not yet running. */
    public Timer create(Runnable action) {
        return new Timer(action);
    }

    long nanosUntilDue() {
        return earliest - clock.now();
    }

    int runDue() {
        int fired = 0;
        while (earliest <= clock.now()) {
            Timer timer = pending.first();
            timer.cancel();
            if (timer.dueAwake > clock.awake()) {
                timer.startAwake(timer.dueAwake - clock.awake());
            } else {
                fired++;
                timer.action.run();
            }
        }
        return fired;
    }

    /** Runs an action once for each start. Starting it again moves it. */
    public final class Timer {
        private final Runnable action;
        private boolean running;
        private long due;
        private long dueAwake;
        private long order;

        private Timer(Runnable action) {
            this.action = action;
        }

        /** Starts on real time, for what this worker owes to others. */
        public void start(long delayNanos) {
            cancel();
            running = true;
            due = clock.now() + Math.max(1, delayNanos);
            dueAwake = 0;
            order = started++;
            pending.add(this);
            earliest = Math.min(earliest, due);
        }

        /** Starts on awake time, for a deadline that others must meet. */
        public void startAwake(long delayNanos) {
            start(delayNanos);
            dueAwake = clock.awake() + delayNanos;
        }

        /** Stops the timer if it is running. */
        public void cancel() {
            if (running) {
                running = false;
                pending.remove(this);
                earliest = pending.isEmpty() ? Long.MAX_VALUE : pending.first().due;
            }
        }

        /** Returns whether it has been started and has not yet fired. */
        public boolean isRunning() {
            return running;
        }
    }
}
