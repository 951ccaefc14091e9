package dev.weft.core.session;

import dev.weft.core.link.Channel;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The links that a session holds: its lane, its rails, and those that it has left but cannot let go of yet. */
final class Lanes {
    private static final int MOST_LEFT = 8;

    private final SessionStats stats;
    /** The listener may still be on one of these, and would take its closing for the dialler's end. */
    private final List<Channel> left = new ArrayList<>(0);

    private @Nullable Lane current;
    /** Present once the current lane has had a rail. */
    private @Nullable Rails rails;
    /** The last link of a session that has ended, which may still read a borrowed buffer. */
    private @Nullable Channel borrower;

    Lanes(SessionStats stats) {
        this.stats = stats;
    }

    @Nullable
    Lane current() {
        return current;
    }

    @Nullable
    Rails rails() {
        return rails;
    }

    boolean hasRails() {
        return rails != null && !rails.lanes().isEmpty();
    }

    /** Returns the rails of the current lane, to add one. */
    Rails openRails() {
        if (rails == null) {
            rails = new Rails(stats, Objects.requireNonNull(current));
        }
        return rails;
    }

    /** Returns whether a link may still read a buffer of the application's, after {@link #retire}. */
    boolean isBorrowing() {
        return borrower != null && !borrower.isClosed();
    }

    /** Makes {@code next} the lane. The one before is no longer read, and is closed once a lane is attached. */
    void replace(Lane next) {
        leave();
        if (current != null) {
            current.channel.mute();
            left.add(current.channel);
        }
        if (left.size() > MOST_LEFT) {
            left.remove(1).close();
        }
        current = next;
    }

    void closeLeft() {
        while (!left.isEmpty()) {
            left.remove(left.size() - 1).close();
        }
    }

    /** Closes the lane at once. */
    void drop() {
        leave();
        if (current != null) {
            current.channel.close();
            current = null;
        }
    }

    /** Gives the lane's last frames time to arrive. If it is borrowing, {@code onReturned} runs when that is over. */
    void retire(boolean borrowing, Runnable onReturned) {
        leave();
        closeLeft();
        if (current != null) {
            if (borrowing) {
                borrower = current.channel;
                borrower.whenClosed(onReturned);
            }
            current.channel.linger();
            current = null;
        }
    }

    /** Brings the counters up to date. */
    void report() {
        stats.report(current);
    }

    private void leave() {
        report();
        if (current != null) {
            stats.left(current);
        }
        if (rails != null) {
            rails.dropAll();
            rails = null;
        }
    }
}
