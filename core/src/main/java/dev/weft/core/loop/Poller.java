package dev.weft.core.loop;

/** What a loop asks of each open port. Its methods mean what those of {@link dev.weft.spi.Port} do, and do not throw. */
public interface Poller {
    int poll();

    boolean needsSelect();

    /** Returns how long the loop may sleep, or 0 if work is pending. */
    long arm();

    void disarm();
}
