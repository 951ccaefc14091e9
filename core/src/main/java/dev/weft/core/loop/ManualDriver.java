package dev.weft.core.loop;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Lets the application's thread run a loop. */
public final class ManualDriver implements Driver {
    /** A worker that is not polled for this long while its node closes is taken over by the closing thread. */
    private static final long ABANDONED_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** How many passes the current thread is inside. */
    private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private final ReentrantLock driving = new ReentrantLock();
    private final EventLoop loop;
    private final WorkerWait wait;
    private volatile boolean finished;
    private long passes;
    private long passesSeen = -1;
    private long lastPolled;

    public ManualDriver(EventLoop loop) {
        this.loop = loop;
        this.wait = new WorkerWait(loop);
    }

    @Override
    public int poll(long timeoutNanos) {
        if (driving.isHeldByCurrentThread()) {
            throw new IllegalStateException("poll was called from one of the worker's own callbacks");
        }
        int[] depth = DEPTH.get();
        driving.lock();
        try {
            depth[0]++;
            if (finished) {
                return 0;
            }
            if (!loop.isCurrentThread()) {
                loop.owner(Thread.currentThread());
            }
            passes++;
            loop.clock().read(0);
            int events = wait.await(timeoutNanos);
            if (loop.isStopped()) {
                loop.finish();
                finished = true;
            }
            return events;
        } finally {
            depth[0]--;
            driving.unlock();
        }
    }

    @Override
    public boolean submit(Runnable task) {
        // The lock is free between passes, but the owner may be sending then: only an unowned loop can be borrowed.
        if (!isCallersOrUnowned() || !driving.tryLock()) {
            return loop.offer(task);
        }
        Thread owner = loop.owner();
        try {
            if (loop.isStopped() || !isCallersOrUnowned()) {
                return loop.offer(task);
            }
            loop.owner(Thread.currentThread());
            task.run();
            return true;
        } finally {
            loop.owner(owner);
            driving.unlock();
        }
    }

    @Override
    public synchronized boolean awaitFinishBriefly() {
        long passesNow = passesIfIdle();
        if (passesNow < 0 || passesNow != passesSeen) {
            passesSeen = passesNow;
            lastPolled = System.nanoTime();
        }
        if (isCallersOrUnowned() || System.nanoTime() - lastPolled > ABANDONED_NANOS) {
            poll(NAP_NANOS);
        } else {
            LockSupport.parkNanos(NAP_NANOS);
        }
        return finished;
    }

    static boolean isCallerDriving() {
        return DEPTH.get()[0] > 0;
    }

    private long passesIfIdle() {
        if (!driving.tryLock()) {
            return -1;
        }
        try {
            return passes;
        } finally {
            driving.unlock();
        }
    }

    private boolean isCallersOrUnowned() {
        Thread owner = loop.owner();
        return owner == null || loop.isCurrentThread() || !owner.isAlive();
    }
}
