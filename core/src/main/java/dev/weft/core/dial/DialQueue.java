package dev.weft.core.dial;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.loop.Timers;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/**
 * Starts one worker's handshakes in batches, so that a burst of connects finishes in order and not all late. The next
 * batch waits until the helper threads and the worker have caught up with their work. It never waits for a peer, so a
 * slow or silent one holds up nobody. Worker's thread only.
 */
public final class DialQueue {
    private static final int BATCH = 16;
    /** The longest wait for the helper threads, which may all be blocked. */
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private final RecentPlans recent = new RecentPlans();
    private final EventLoop loop;
    private final EventLoop.Step nextBatch;
    private final Timers.Timer pause;
    private int room = BATCH;

    /** Any thread. */
    public DialQueue(EventLoop loop) {
        this.loop = loop;
        this.nextBatch = loop.step(this::startBatch);
        this.pause = loop.timers().create(nextBatch::request);
    }

    RecentPlans recent() {
        return recent;
    }

    /** Runs {@code dial} in its turn, which may be at once. */
    void add(Runnable dial) {
        waiting.add(dial);
        startWaiting();
    }

    private void startBatch() {
        pause.cancel();
        room = BATCH;
        startWaiting();
    }

    private void startWaiting() {
        if (room == 0) {
            return;
        }
        try {
            while (room > 0 && !waiting.isEmpty()) {
                room--;
                waiting.remove().run();
            }
        } finally {
            if (room == 0 || !waiting.isEmpty()) {
                pause.start(LONGEST_PAUSE_NANOS);
                // This goes to the back of both queues: behind the TLS work of earlier handshakes, and then their
                // events.
                loop.executeBlocking(() -> loop.execute(nextBatch::request));
            }
        }
    }
}
