package dev.weft.it.harness;

import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits for conditions. */
public final class Wait {
    /** The default deadline, which is generous since only a failing test reaches it. */
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    private Wait() {}

    /** Returns once {@code condition} holds, or fails with {@code problem} after {@link #PATIENCE}. */
    public static void until(BooleanSupplier condition, Supplier<String> problem) {
        until(PATIENCE, condition, problem);
    }

    /** Returns once {@code condition} holds, or fails with {@code problem} after {@code limit}. */
    public static void until(Duration limit, BooleanSupplier condition, Supplier<String> problem) {
        long deadline = System.nanoTime() + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                fail("after " + limit.toSeconds() + " s: " + problem.get());
            }
            sleep(Duration.ofMillis(10));
        }
    }

    /** Lets time pass, where the time itself is the input: an outage or a pause. */
    public static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("interrupted", e);
        }
    }
}
