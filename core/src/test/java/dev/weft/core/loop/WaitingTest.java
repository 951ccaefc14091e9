package dev.weft.core.loop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What must end a spin. The spin time is an hour, so nothing else would. */
class WaitingTest {
    private static final long HOUR = TimeUnit.HOURS.toNanos(1);

    private final EventLoop loop = new EventLoop(System::nanoTime, Runnable::run, HOUR);
    private final WorkerWait wait = new WorkerWait(loop);
    private final Port port = new Port();

    WaitingTest() throws IOException {
        loop.add(port);
    }

    @AfterEach
    void closeSelector() {
        loop.finish();
    }

    @Test
    void aWorkerFindsAnEventWithoutSleeping() {
        whileSpinning(() -> port.events = 3, HOUR, 3);
    }

    @Test
    void wakeEndsAWorkersSpin() {
        whileSpinning(loop::wake, HOUR, 0);
    }

    @Test
    void anInterruptedThreadCanWakeASleepingWorkerAgainAndAgain() {
        loop.remove(port);
        loop.add(new Port() {
            @Override
            public long arm() {
                Thread.currentThread().interrupt();
                loop.wake();
                assertTrue(Thread.interrupted());
                loop.takeWake(); // So that only the pipe can end the sleep.
                return HOUR;
            }
        });

        for (int i = 0; i < 3; i++) {
            assertEquals(0, loop.pass(HOUR));
        }
    }

    @Test
    void theTimeOutEndsAWorkersSpin() {
        whileSpinning(() -> {}, TimeUnit.MICROSECONDS.toNanos(200), 0);
    }

    @Test
    void theTimeOutEndsACallersSpin() {
        LoopFuture<Void> never = new LoopFuture<>(loop);

        for (int i = 0; i < 3 * SpinPolicy.SHORT_SLEEPS_TO_TRY; i++) {
            assertThrows(TimeoutException.class, () -> never.get(50, TimeUnit.MICROSECONDS));
        }
    }

    @Test
    void anInterruptEndsACallersSpin() {
        LoopFuture<Void> never = new LoopFuture<>(loop);

        for (int i = 0; i < 3 * SpinPolicy.SHORT_SLEEPS_TO_TRY; i++) {
            Thread.currentThread().interrupt();
            assertThrows(InterruptedException.class, never::get);
        }
    }

    /** Runs {@code action} inside a spin. A thread that loses its core gives up spinning, so that may take some tries. */
    private void whileSpinning(Runnable action, long timeoutNanos, int expectedEvents) {
        for (int tries = 0; ; tries++) {
            assertTrue(tries < 10_000, "it never spun");
            port.reset(action);
            int events = wait.await(timeoutNanos);
            if (!port.hasSlept && port.polls >= Port.POLLS_BEFORE_ACTION) {
                assertEquals(expectedEvents, events);
                return;
            }
        }
    }

    private static class Port implements Poller {
        static final int POLLS_BEFORE_ACTION = 5;

        Runnable action = () -> {};
        int polls;
        int events;
        boolean hasSlept;

        void reset(Runnable next) {
            action = next;
            polls = 0;
            events = 0;
            hasSlept = false;
        }

        @Override
        public int poll() {
            if (++polls == POLLS_BEFORE_ACTION) {
                action.run();
            }
            return events;
        }

        @Override
        public boolean needsSelect() {
            return false;
        }

        @Override
        public long arm() {
            hasSlept = true;
            return 1;
        }

        @Override
        public void disarm() {}
    }
}
