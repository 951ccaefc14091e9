package dev.weft.core.loop;

/** Runs a loop on a thread of Weft's own. */
public final class ThreadDriver implements Driver {
    private final EventLoop loop;
    private final WorkerWait wait;
    private final Thread thread;

    /** Starts the thread. */
    public ThreadDriver(EventLoop loop, String name, boolean maySleep) {
        this.loop = loop;
        this.wait = new WorkerWait(loop);
        this.thread = new WorkerThread(this::run, name);
        loop.owner(thread);
        loop.maySleep(maySleep);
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

    private void runUntilStopped() {
        long timeoutNanos = loop.maySleep() ? Long.MAX_VALUE : 0;
        while (!loop.isStopped()) {
            if (wait.await(timeoutNanos) == 0) {
                // An interrupt that a handler left behind would keep the selector from ever sleeping.
                Thread.interrupted();
                Thread.onSpinWait();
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
