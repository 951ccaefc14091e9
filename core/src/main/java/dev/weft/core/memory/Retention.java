package dev.weft.core.memory;

import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The messages that one connection's application has retained. Any thread. */
public final class Retention implements LongConsumer {
    /** What a connection may always keep, so that others' messages cannot stop one that keeps little. */
    private static final int FLOOR = 32 << 10;

    private final ReceiveBudget budget;
    private volatile long bytes;
    private volatile @Nullable Runnable onRoom;

    public Retention(ReceiveBudget budget, Runnable onRoom) {
        this.budget = budget;
        this.onRoom = onRoom;
    }

    /** Counts memory; a negative amount gives it back. */
    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    public void accept(long change) {
        boolean wasExcessive;
        synchronized (budget) {
            wasExcessive = isExcessive();
            bytes += change;
            budget.retain(change);
        }
        Runnable wake = onRoom;
        if (wasExcessive && change < 0 && wake != null) {
            wake.run();
        }
    }

    /** Returns whether the connection should get no more messages for now. */
    public boolean isExcessive() {
        return bytes > FLOOR && budget.isMuchRetained();
    }

    /** Lets go of the connection, which a payload that is never closed would keep from the collector. */
    public void close() {
        onRoom = null;
    }
}
