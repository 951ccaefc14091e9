package dev.weft.core.session;

import java.util.ArrayList;
import java.util.List;

/** The transfer of a large request, reply, get or put. */
final class OutboundPayload {
    final OutboundTransfer transfer;
    /** The peer has a place for it without asking its budget. */
    final boolean hasPlace;

    /** It is in the line of those that have bytes to send. */
    boolean isInLine;

    private final List<Runnable> whenReleased = new ArrayList<>(1);
    private boolean isReleased;

    OutboundPayload(OutboundTransfer transfer, boolean hasPlace) {
        this.transfer = transfer;
        this.hasPlace = hasPlace;
    }

    /** Runs {@code action} when nothing reads the bytes any more; at once, if that is so. */
    void whenReleased(Runnable action) {
        if (isReleased) {
            action.run();
        } else {
            whenReleased.add(action);
        }
    }

    /** It can be called again, and then runs only the actions that have not succeeded. */
    void release() {
        if (!isReleased) {
            isReleased = true;
            transfer.bytes.release();
            transfer.marks.forget();
        }
        while (!whenReleased.isEmpty()) {
            whenReleased.get(0).run();
            whenReleased.remove(0);
        }
    }
}
