package dev.weft.core.loop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

/** Plays a thread's waits on a virtual clock, which starts below zero as {@link System#nanoTime} may. */
class SpinPolicyTest {
    private static final long MICRO = 1000;
    private static final long MILLI = 1000 * MICRO;
    private static final long SECOND = 1000 * MILLI;
    private static final long SPIN_TIME = 100 * MICRO;
    private static final long SOON = 20 * MICRO;

    private SpinPolicy policy = new SpinPolicy(SPIN_TIME);
    private long now = -SECOND;
    private long spun;
    private int sleeps;

    @Test
    void aQuickExchangeSoonStopsSleeping() {
        repeatFor(SECOND, () -> await(SOON));

        assertEquals(SpinPolicy.SHORT_SLEEPS_TO_TRY, sleeps);
    }

    @Test
    void aLightLoadNeverSpinsThoughEachReplyComesSoon() {
        repeatFor(SECOND, () -> {
            await(SOON);
            await(MILLI);
        });

        assertEquals(0, spun);
    }

    @Test
    void aLongGoodRunBuysOnlyAFewMisses() {
        repeatFor(SECOND, () -> await(SOON));
        spun = 0;

        repeatFor(SECOND, () -> await(MILLI));

        assertEquals(SpinPolicy.MOST_CREDIT / SpinPolicy.MISS_COST * SPIN_TIME, spun);
    }

    @Test
    void aRareMissDoesNotStopIt() {
        repeatFor(MILLI, () -> await(SOON));
        sleeps = 0;

        for (int i = 0; i < 100; i++) {
            repeatFor(MILLI, () -> await(SOON));
            await(MILLI);
        }

        assertEquals(100, sleeps);
    }

    @Test
    void aPeerThatNeedsThisCoreLosesLittleToSpinning() {
        repeatFor(SECOND, this::awaitPeerOnThisCore);
        spun = 0;

        repeatFor(10 * SECOND, this::awaitPeerOnThisCore);

        assertTrue(spun > 0 && spun < 10 * MILLI, "spun for " + spun);
    }

    @Test
    void itSpinsAgainSoonAfterTheMachineFallsIdle() {
        repeatFor(10 * SECOND, this::awaitPeerOnThisCore);
        repeatFor(SpinPolicy.LONGEST_PAUSE_NANOS + MILLI, () -> await(SOON));
        sleeps = 0;

        repeatFor(SECOND, () -> await(SOON));

        assertEquals(0, sleeps);
    }

    @Test
    void losingTheCoreOftenOutweighsTheSpinsThatFoundWork() {
        repeatFor(10 * SECOND, () -> {
            repeatFor(2 * MILLI, () -> await(SOON));
            loseCore();
        });

        assertTrue(spun < SECOND / 5, "spun for " + spun);
    }

    @Test
    void afterATryHasLostTheCoreTheNextWaitsForCalm() {
        repeatFor(MILLI, () -> await(SOON));
        loseCore();
        spun = 0;

        repeatFor(SECOND, () -> {
            repeatFor(5 * MILLI, () -> await(SOON));
            await(3 * MILLI);
        });
        assertEquals(0, spun);

        repeatFor(SpinPolicy.CALM_NANOS + MILLI, () -> await(SOON));
        assertTrue(policy.spins());
    }

    @Test
    void losingTheCoreOnceCostsOnlyTheShortestPause() {
        repeatFor(SECOND, () -> await(SOON));

        loseCore();
        assertFalse(policy.spins());
        repeatFor(SpinPolicy.SHORTEST_PAUSE_NANOS, () -> await(SOON));

        assertTrue(policy.spins());
    }

    @Test
    void aLongerSpinTimeCoversASlowerExchange() {
        policy = new SpinPolicy(50 * MILLI);

        repeatFor(SECOND, () -> await(5 * MILLI));

        assertEquals(SpinPolicy.SHORT_SLEEPS_TO_TRY, sleeps);
    }

    @Test
    void aSpinTimeOfZeroNeverSpins() {
        policy = new SpinPolicy(0);

        repeatFor(MILLI, () -> await(MICRO));

        assertEquals(0, spun);
    }

    private void repeatFor(long nanos, Runnable waits) {
        for (long end = now + nanos; now < end; ) {
            waits.run();
        }
    }

    /** Waits for an event that comes after {@code nanos}, whatever this thread does. */
    private void await(long nanos) {
        long due = now + nanos;
        if (!spinUntil(due)) {
            sleep(due - now);
        }
    }

    private void awaitPeerOnThisCore() {
        spinUntil(Long.MAX_VALUE);
        sleep(SOON);
    }

    private void loseCore() {
        boolean spins = policy.spins();
        policy.begin(now);
        now += 3 * MILLI;
        if (spins) {
            policy.found(now);
        }
    }

    private boolean spinUntil(long due) {
        if (!policy.spins()) {
            return false;
        }
        policy.begin(now);
        do {
            now += MICRO;
            spun += MICRO;
            if (now >= due) {
                policy.found(now);
                return true;
            }
        } while (policy.continues(now));
        return false;
    }

    private void sleep(long nanos) {
        now += nanos;
        sleeps++;
        policy.slept(nanos, now);
    }
}
