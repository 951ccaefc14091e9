package dev.weft.core.loop;

import dev.weft.spi.PortContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One worker's passes: tasks, ports, the selector, timers, and the steps that end a pass. */
public final class EventLoop implements PortContext {
    private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);
    private static final long MILLISECOND = 1_000_000;
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final int TASKS_PER_PASS = 256;
    private static final int IDLE_PASSES_PER_CLOCK_READING = 32;
    private static final ToIntFunction<EventLoop> WORK = NoInline.toInt(EventLoop::work);
    private static final ToIntFunction<EventLoop> SELECT = NoInline.toInt(EventLoop::select);
    private static final BiConsumer<EventLoop, SelectionKey> DISPATCH = NoInline.biConsumer(EventLoop::dispatch);
    private static final Consumer<Runnable> RUN_STEP = NoInline.consumer(Runnable::run);

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean wakeable = new AtomicBoolean();

    @SuppressWarnings("UnnecessaryLambda") // A method reference would be allocated in each pass.
    private final Consumer<SelectionKey> dispatch = key -> DISPATCH.accept(this, key);

    private final Selector selector;
    private final WakePipe wakePipe;
    private final Executor blockingExecutor;
    private final LoopClock clock;
    private final Timers timers;
    private final long spinNanos;
    private final CallerWait callerWait;

    private Poller[] pollers = {};
    private @Nullable Step firstStep;
    private @Nullable Step lastStep;
    private long lastSelect;
    private int idlePasses;
    private boolean armed;
    private boolean dispatching;
    private boolean wasWoken;
    private long plannedSleep;
    private long sleptNanos;
    private volatile boolean maySleep = true;
    private volatile boolean wakeRequested;
    private volatile boolean stopped;
    private volatile @Nullable Thread owner;

    /** The worker, and a thread that waits for one of its futures, may spin for {@code spinNanos} before they sleep. */
    public EventLoop(LongSupplier nanoTime, Executor blockingExecutor, long spinNanos) throws IOException {
        this.spinNanos = spinNanos;
        this.callerWait = new CallerWait(spinNanos);
        this.blockingExecutor = blockingExecutor;
        this.clock = new LoopClock(nanoTime);
        this.timers = new Timers(clock);
        this.selector = Selector.open();
        try {
            this.wakePipe = new WakePipe(selector);
        } catch (IOException | RuntimeException | Error e) {
            selector.close();
            throw e;
        }
    }

    public LoopClock clock() {
        return clock;
    }

    public Timers timers() {
        return timers;
    }

    /** Any thread. */
    public boolean isCurrentThread() {
        return Thread.currentThread() == owner;
    }

    /** Returns whether the caller drives this worker, or is the thread of any other. Any thread. */
    public boolean callerMustNotWait() {
        return isCurrentThread() || isInCallback();
    }

    /** Returns whether the caller is inside a pass of any worker. Any thread. */
    public static boolean isInCallback() {
        return Thread.currentThread() instanceof ThreadDriver.WorkerThread || ManualDriver.isCallerDriving();
    }

    /** Any thread. */
    public boolean isStopped() {
        return stopped;
    }

    /** Queues a task, and returns false if the loop has stopped, so that it will not run. Any thread. */
    public boolean offer(Runnable task) {
        tasks.add(task);
        if (stopped && tasks.remove(task)) {
            return false;
        }
        interruptSleep();
        return true;
    }

    /** Runs {@code task} now if this is the worker's thread, else queues it. Any thread. */
    public void runOrOffer(Runnable task) {
        if (isCurrentThread()) {
            task.run();
        } else {
            offer(task);
        }
    }

    /** Like {@link #offer}, after a delay. Any thread. */
    public boolean schedule(Runnable task, long delayNanos) {
        long due = clock.peek() + Math.min(delayNanos, Long.MAX_VALUE / 4);
        return offer(() -> timers.create(() -> guarded(task)).start(due - clock.now()));
    }

    @Override
    public void execute(Runnable task) {
        offer(task);
    }

    @Override
    public void executeBlocking(Runnable task) {
        blockingExecutor.execute(task);
    }

    @Override
    public long nanoTime() {
        return clock.sourceNanos();
    }

    @Override
    public SelectionKey register(SelectableChannel channel, int interests, Consumer<SelectionKey> onReady)
            throws IOException {
        return channel.register(selector, interests, new Ready(onReady));
    }

    @Override
    public boolean maySleep() {
        return maySleep;
    }

    void maySleep(boolean may) {
        maySleep = may;
    }

    @Override
    public void wake() {
        wakeRequested = true;
        interruptSleep();
    }

    /** Returns whether {@link #wake} was called since the last sleep or the last call of this. */
    boolean takeWake() {
        boolean was = wakeRequested;
        if (was) {
            wakeRequested = false;
        }
        return was;
    }

    /** Returns how long the last pass slept, or 0. */
    long takeSleptNanos() {
        long nanos = sleptNanos;
        sleptNanos = 0;
        return nanos;
    }

    long spinNanos() {
        return spinNanos;
    }

    CallerWait callerWait() {
        return callerWait;
    }

    public void add(Poller poller) {
        pollers = Stream.concat(Stream.of(pollers), Stream.of(poller)).toArray(Poller[]::new);
    }

    public void remove(Poller poller) {
        pollers = Stream.of(pollers).filter(other -> !other.equals(poller)).toArray(Poller[]::new);
    }

    /** Makes the kernel release the descriptors of channels that were closed, which the selector would put off. */
    public void releaseClosedChannels() {
        try {
            if (!dispatching && selector.isOpen()) {
                selector.selectNow(key -> {});
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Nullable
    Thread owner() {
        return owner;
    }

    void owner(@Nullable Thread thread) {
        owner = thread;
    }

    /** Makes one pass, sleeping at most {@code sleepNanos} if there is nothing to do, and returns the number of events. */
    int pass(long sleepNanos) {
        try {
            int events = WORK.applyAsInt(this);
            if (events == 0 && sleepNanos > 0) {
                events = sleep(sleepNanos) + runSteps() + WORK.applyAsInt(this);
            } else if (needsSelect()) {
                lastSelect = clock.now();
                events += SELECT.applyAsInt(this) + runSteps();
            }
            // The clock is read after the output has left, so that it adds nothing to a round trip.
            if (events > 0 || ++idlePasses == IDLE_PASSES_PER_CLOCK_READING) {
                idlePasses = 0;
                clock.read(0);
            }
            if (timers.nanosUntilDue() <= 0) {
                // Input first: a deadline must not fire on an answer that is waiting to be read.
                events += SELECT.applyAsInt(this) + timers.runDue() + runSteps();
            }
            return events;
        } catch (Throwable e) {
            log("A worker's pass failed; the worker carries on", e);
            return 0;
        }
    }

    /** Asks the driver to finish the loop after this pass. */
    public void stop() {
        stopped = true;
    }

    /** Runs what was queued before the stop, so that no future is left open, and closes the selector. */
    void finish() {
        while (runTasks() + runSteps() > 0) {
            clock.read(0);
        }
        try (wakePipe) {
            selector.close();
        } catch (IOException e) {
            LOG.warn("Could not close a worker's selector", e);
        }
    }

    private int work() {
        int events = runTasks();
        for (Poller poller : pollers) {
            events += poller.poll();
        }
        return events + runSteps();
    }

    private boolean needsSelect() {
        boolean needed = clock.now() - lastSelect >= MILLISECOND;
        for (Poller poller : pollers) {
            needed |= poller.needsSelect();
        }
        return needed;
    }

    private int sleep(long limitNanos) {
        clock.read(0);
        long nanos = Math.min(Math.min(limitNanos, LONGEST_SLEEP_NANOS), timers.nanosUntilDue());
        wakeable.set(true);
        armed = true;
        for (Poller poller : pollers) {
            nanos = Math.min(nanos, poller.arm());
        }
        try {
            boolean hasWork = nanos <= 0 || wakeRequested || firstStep != null || !tasks.isEmpty();
            plannedSleep = hasWork ? 0 : nanos;
            return SELECT.applyAsInt(this);
        } finally {
            disarm();
        }
    }

    /** Runs the actions of the channels that are ready. It waits for one only if a sleep is planned. */
    private int select() {
        try {
            int ready = plannedSleep > 0
                    ? selector.select(dispatch, (plannedSleep + MILLISECOND - 1) / MILLISECOND)
                    : selector.selectNow(dispatch);
            if (!wasWoken) {
                return ready;
            }
            wasWoken = false;
            wakePipe.drain();
            return Math.max(0, ready - 1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void disarm() {
        if (armed) {
            armed = false;
            wakeable.set(false);
            wakeRequested = false;
            long before = clock.now();
            clock.read(plannedSleep);
            sleptNanos = plannedSleep > 0 ? clock.now() - before : 0;
            plannedSleep = 0;
            lastSelect = clock.now();
            for (Poller poller : pollers) {
                poller.disarm();
            }
        }
    }

    private void interruptSleep() {
        if (wakeable.get() && wakeable.compareAndSet(true, false)) {
            wakePipe.wake();
        }
    }

    private void dispatch(SelectionKey key) {
        disarm();
        if (wakePipe.owns(key)) {
            wasWoken = true;
        } else if (key.isValid()) {
            dispatching = true;
            try {
                ((Ready) key.attachment()).action.accept(key);
            } finally {
                dispatching = false;
            }
        }
    }

    private int runTasks() {
        int count = 0;
        for (Runnable task; count < TASKS_PER_PASS && (task = tasks.poll()) != null; count++) {
            guarded(task);
        }
        return count;
    }

    private int runSteps() {
        Step step = firstStep;
        if (step == null) {
            return 0;
        }
        // Steps that are requested from here on wait for the next round, so none can starve the ports.
        firstStep = null;
        lastStep = null;
        int count = 0;
        while (step != null) {
            Step next = step.next;
            step.next = null;
            step.requested = false;
            step.run();
            step = next;
            count++;
        }
        return count;
    }

    private static void guarded(Runnable task) {
        try {
            task.run();
        } catch (Throwable e) { // Other JVM languages throw checked exceptions from a Runnable.
            log("A task on a worker failed; the worker carries on", e);
        }
    }

    /** Logging can fail too, as when the heap is full, and that must not end the worker. */
    @SuppressWarnings("EmptyCatch")
    static void log(String message, Throwable cause) {
        try {
            LOG.error(message, cause);
        } catch (Throwable unsayable) {
            // There is nowhere left to say it.
        }
    }

    /** Returns a step that is not yet requested. */
    public Step step(Runnable action) {
        return new Step(action);
    }

    private record Ready(Consumer<SelectionKey> action) {}

    /** Work for the end of a pass. However often it is requested, it runs once, and allocates nothing. If the heap is full it runs again, so its action must allow for that. */
    public final class Step {
        private final Runnable action;
        private boolean requested;
        private @Nullable Step next;

        private Step(Runnable action) {
            this.action = action;
        }

        private void run() {
            try {
                RUN_STEP.accept(action);
            } catch (OutOfMemoryError e) {
                request();
            } catch (Throwable e) {
                log("A step of a worker failed; the worker carries on", e);
            }
        }

        public void request() {
            if (!requested) {
                requested = true;
                if (lastStep == null) {
                    firstStep = this;
                } else {
                    lastStep.next = this;
                }
                lastStep = this;
            }
        }
    }
}
