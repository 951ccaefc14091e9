package dev.weft.spi;

/**
 * A transport as opened by one worker. It opens devices as they are needed and owns the queues that its links share.
 * A port, and all that it hands out, is used only on its worker's thread, and never blocks.
 *
 * <p>A plugin calls Weft's handlers only from {@link #poll}, a {@link PortContext#register registered} channel's
 * callback or a {@link PortContext#execute task}: never from inside another call that Weft makes to it. A handler may
 * call back into the plugin, even to close the link whose buffer it is reading, and that buffer must stay valid until
 * the handler returns. If a port's own method throws, Weft fails its links and closes it.
 */
public sealed interface Port extends AutoCloseable permits StreamPort, DatagramPort {
    /** Does a bounded amount of pending work and returns the number of events, or 0. Called on every pass. */
    default int poll() {
        return 0;
    }

    /**
     * Returns whether this pass should ask the kernel about registered channels. A port whose data does not come through
     * them returns false, which saves a system call; a busy worker then still asks about once a millisecond.
     */
    default boolean needsSelect() {
        return true;
    }

    /**
     * Prepares for the worker's sleep: from now on, new work must make a registered channel ready or lead to {@link
     * PortContext#wake}. Returns false if work is pending already. {@link #disarm} follows either way.
     */
    default boolean arm() {
        return true;
    }

    /** Says that the worker is awake, and will poll. */
    default void disarm() {}

    /** Returns how long the worker may sleep before {@link #poll} is due, or {@link Long#MAX_VALUE}. Follows {@link #arm}. */
    default long nanosUntilDeadline() {
        return Long.MAX_VALUE;
    }

    /** Releases everything, including whatever it handed out that is still open. No handler is called after this. */
    @Override
    void close();
}
