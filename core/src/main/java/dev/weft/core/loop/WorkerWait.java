package dev.weft.core.loop;

/** How a worker waits for events, on Weft's thread or the application's: it spins while that pays, and then sleeps. */
final class WorkerWait {
    private static final int PASSES_PER_CLOCK_READING = 16;

    private final EventLoop loop;
    /** Runs on real time, as a sleep does. The node's clock may stand still. */
    private final SpinPolicy policy;

    WorkerWait(EventLoop loop) {
        this.loop = loop;
        this.policy = new SpinPolicy(loop.spinNanos());
    }

    /** Makes passes until one has events, the loop is woken or the time is up, and returns the number of events. */
    int await(long timeoutNanos) {
        if (timeoutNanos <= 0 || !policy.spins()) {
            return sleep(timeoutNanos);
        }
        long began = 0;
        for (long passes = 0; ; passes++) {
            int events = loop.pass(0);
            if (events > 0 || loop.takeWake()) {
                if (passes > 0) {
                    policy.found(System.nanoTime());
                }
                return events;
            }
            if (passes % PASSES_PER_CLOCK_READING == 0) {
                long now = System.nanoTime();
                if (passes == 0) {
                    began = now;
                    policy.begin(now);
                } else if (!policy.continues(now) || now - began >= timeoutNanos) {
                    return sleep(timeoutNanos - (now - began));
                }
            }
            Thread.onSpinWait();
        }
    }

    private int sleep(long timeoutNanos) {
        int events = loop.pass(timeoutNanos);
        long slept = loop.takeSleptNanos();
        if (slept > 0) {
            policy.slept(slept, System.nanoTime());
        }
        return events;
    }
}
