package dev.weft.core.loop;

/** Runs a loop on a thread of Weft's own. */
public final class ThreadDriver implements Driver {
    /** An answer that takes longer may be waiting for this very core, so an adaptive worker then offers it to others. */
    private static final long YIELD_AFTER_NANOS = 15_000;

    private final EventLoop loop;
    private final long spinNanos;
    private final Thread thread;

    /** Starts the thread, which spins for {@code spinNanos} after its last event and then sleeps. */
    public ThreadDriver(EventLoop loop, String name, long spinNanos) {
        this.loop = loop;
        this.spinNanos = spinNanos;
        this.thread = new WorkerThread(this::run, name);
        loop.owner(thread);
        loop.maySleep(spinNanos != Long.MAX_VALUE);
        thread.start();
    }

    private void run() {
        while (true) {
            try {
                runUntilStopped();
                loop.finish();
                return;
            } catch (Throwable e) {
                // Futures would stay open for ever if the thread ended.
                EventLoop.log("A worker was interrupted by an error, and carries on", e);
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed only.
    private void runUntilStopped() {
        long lastEvent = 0;
        while (!loop.isStopped()) {
            long idleNanos = loop.clock().now() - lastEvent;
            boolean spinning = idleNanos < spinNanos;
            if (loop.pass(spinning ? 0 : Long.MAX_VALUE) > 0) {
                lastEvent = loop.clock().now();
            } else if (spinning && idleNanos >= YIELD_AFTER_NANOS && spinNanos != Long.MAX_VALUE) {
                Thread.yield();
                loop.clock().read(0);
            } else if (spinning) {
                Thread.onSpinWait();
            } else {
                // An interrupt that a handler left behind would keep the selector from ever sleeping.
                Thread.interrupted();
            }
        }
    }

    @Override
    public int poll(long timeoutNanos) {
        throw new IllegalStateException("this worker has its own thread; set progress = manual to poll it yourself");
    }

    @Override
    public boolean submit(Runnable task) {
        if (loop.isCurrentThread() && !loop.isStopped()) {
            task.run();
            return true;
        }
        return loop.offer(task);
    }

    @Override
    public boolean awaitFinishBriefly() {
        try {
            thread.join(100);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return !thread.isAlive();
    }

    /** Not a daemon, so that a JVM does not exit with accepted messages unsent while its node is open. */
    static final class WorkerThread extends Thread {
        WorkerThread(Runnable body, String name) {
            super(body, name);
            setDaemon(false);
        }
    }
}
