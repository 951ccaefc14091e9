package dev.weft.core.session;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** Keeps some used objects of one worker, so that a stream of large messages makes no garbage. */
final class Recycler<T> {
    private static final int MOST_KEPT = 256;

    private final ArrayDeque<T> spare = new ArrayDeque<>(MOST_KEPT);
    private final Supplier<T> factory;

    Recycler(Supplier<T> factory) {
        this.factory = factory;
    }

    T take() {
        return spare.isEmpty() ? factory.get() : spare.pop();
    }

    void give(T used) {
        if (spare.size() < MOST_KEPT) {
            spare.push(used);
        }
    }
}
