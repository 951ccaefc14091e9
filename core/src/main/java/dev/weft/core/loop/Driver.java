package dev.weft.core.loop;

/** Gives a loop its thread. Any thread may call these methods. */
public interface Driver {
    /** Makes one pass on the caller's thread, as {@link dev.weft.Worker#poll(long)} says. */
    int poll(long timeoutNanos);

    /** Runs {@code task} as the worker: at once if the caller may, else soon. Returns false if the loop has stopped. */
    boolean submit(Runnable task);

    /** Waits for a moment, or drives a loop that nobody else does, and returns whether it has finished. Not from a callback. */
    boolean awaitFinishBriefly();
}
