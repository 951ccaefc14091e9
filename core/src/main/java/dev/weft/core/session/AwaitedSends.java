package dev.weft.core.session;

import dev.weft.WeftException;
import dev.weft.core.loop.NoInline;
import dev.weft.core.wire.Records;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The futures of the messages that the peer has not acknowledged, in order, and whether the peer should hurry for them.
 *
 * <p>Many applications never look at these futures. In an exchange of requests and replies, a prompt acknowledgement would
 * then cost a packet and a wake-up for nothing. So once the futures go unwatched, a lone message does not ask for one
 * until somebody turns to its future.
 */
final class AwaitedSends {
    static final int UNWATCHED_AT_FIRST = 16;
    /** Large, since {@code allOf} and {@code anyOf} give no sign, and then wait for the peer's next tick. */
    static final int UNWATCHED_AFTER_WATCHER = 4096;

    private static final Consumer<AwaitedSends> COMPLETE_FIRST = NoInline.consumer(AwaitedSends::completeFirst);

    private final Runnable wake;
    private @Nullable PendingSend first;
    private @Nullable PendingSend last;
    private long count;
    /** The end of the last small message. */
    private long smallEnd;

    private int unwatchedToGo = UNWATCHED_AT_FIRST;
    /** The first has left without asking. */
    private boolean hasPutOff;

    /** {@code wake} may run on any thread, and should lead to {@link #takeLateWatcher}. */
    AwaitedSends(Runnable wake) {
        this.wake = wake;
    }

    long footprint() {
        return count * PendingSend.OVERHEAD;
    }

    /** Completes {@code send} once the stream is acknowledged up to {@code end}. */
    void add(PendingSend send, long end) {
        send.end = end;
        if (send.size <= Records.MAX_INLINE) {
            smallEnd = end;
        }
        if (last == null) {
            first = send;
        } else {
            last.next = send;
        }
        last = send;
        count++;
    }

    /** Returns whether the frame with this part of the stream should ask for an acknowledgement. */
    boolean asks(long from, long to) {
        PendingSend send = first;
        if (send == null || smallEnd <= from || send.end > to) {
            return false;
        }
        hasPutOff = count == 1 && unwatchedToGo == 0 && send.runWhenWatched(wake);
        return !hasPutOff;
    }

    /** Returns, once, that somebody now waits for a message that did not ask. */
    boolean takeLateWatcher() {
        if (!hasPutOff || !Objects.requireNonNull(first).isWatched()) {
            return false;
        }
        hasPutOff = false;
        return true;
    }

    /** Completes the futures up to {@code offset}, which runs the application's code. */
    void complete(long offset) {
        while (first != null && first.end <= offset) {
            COMPLETE_FIRST.accept(this);
        }
    }

    void failAll(WeftException failure) {
        while (first != null) {
            takeFirst().fail(failure);
        }
    }

    private void completeFirst() {
        PendingSend send = takeFirst();
        unwatchedToGo = send.isWatched() ? UNWATCHED_AFTER_WATCHER : Math.max(0, unwatchedToGo - 1);
        send.succeed();
    }

    private PendingSend takeFirst() {
        PendingSend send = Objects.requireNonNull(first);
        first = send.next;
        send.next = null;
        if (first == null) {
            last = null;
        }
        count--;
        hasPutOff = false;
        return send;
    }
}
