package dev.weft.core.loop;

import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The timers of one worker, in a binary heap, so that deadlines are kept even while nothing can be allocated. Worker's
 * thread only.
 */
public final class Timers {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final int STOPPED = -1;

    private final LoopClock clock;
    private @Nullable Timer[] heap = new Timer[1024];
    private int size;
    private long earliest = Long.MAX_VALUE;
    private long started;

    Timers(LoopClock clock) {
        this.clock = clock;
    }

    /** Returns a timer that is not yet running. If its action finds the heap full, it fires again a little later. */
    public Timer create(Runnable action) {
        return new Timer(action);
    }

    long nanosUntilDue() {
        return earliest - clock.now();
    }

    int runDue() {
        int fired = 0;
        while (earliest <= clock.now()) {
            Timer timer = at(0);
            timer.cancel();
            if (timer.dueAwake > clock.awake()) {
                timer.startAwake(timer.dueAwake - clock.awake());
            } else {
                fired++;
                timer.fire();
            }
        }
        return fired;
    }

    private Timer at(int index) {
        return Objects.requireNonNull(heap[index]);
    }

    /** Puts {@code timer} where it belongs, starting from a slot that is free. */
    private void settle(Timer timer, int free) {
        int index = free;
        while (index > 0 && timer.isBefore(at((index - 1) / 2))) {
            place(at((index - 1) / 2), index);
            index = (index - 1) / 2;
        }
        for (int child; (child = 2 * index + 1) < size; index = child) {
            if (child + 1 < size && at(child + 1).isBefore(at(child))) {
                child++;
            }
            if (!at(child).isBefore(timer)) {
                break;
            }
            place(at(child), index);
        }
        place(timer, index);
    }

    private void place(Timer timer, int index) {
        heap[index] = timer;
        timer.index = index;
    }

    /** Runs an action once for each start. Starting it again moves it. */
    public final class Timer {
        private final Runnable action;
        private int index = STOPPED;
        private long due;
        private long dueAwake;
        private long order;

        private Timer(Runnable action) {
            this.action = action;
        }

        /** Starts on real time, from the clock's last reading, for what this worker owes to others. */
        public void start(long delayNanos) {
            cancel();
            if (size == heap.length) {
                heap = Arrays.copyOf(heap, 2 * size);
            }
            due = clock.now() + Math.max(1, delayNanos);
            dueAwake = 0;
            order = started++;
            settle(this, size++);
            earliest = at(0).due;
        }

        /** Starts on real time, from this moment, for an application's deadline: the last reading may be long ago. */
        public void startFromNow(long delayNanos) {
            start(clock.peek() - clock.now() + delayNanos);
        }

        /** Starts on awake time, for a deadline that others must meet. */
        public void startAwake(long delayNanos) {
            start(delayNanos);
            dueAwake = clock.awake() + delayNanos;
        }

        /** Stops the timer if it is running. */
        public void cancel() {
            if (index != STOPPED) {
                Timer last = at(--size);
                heap[size] = null;
                if (last != this) {
                    settle(last, index);
                }
                index = STOPPED;
                earliest = size == 0 ? Long.MAX_VALUE : at(0).due;
            }
        }

        /** Returns whether it has been started and has not yet fired. */
        public boolean isRunning() {
            return index != STOPPED;
        }

        private boolean isBefore(Timer other) {
            return due < other.due || (due == other.due && order < other.order);
        }

        private void fire() {
            try {
                action.run();
            } catch (OutOfMemoryError e) {
                start(RETRY_NANOS);
            }
        }
    }
}
