package dev.weft.tcp;

import org.jspecify.annotations.Nullable;

/**
 * Reads a worker's one busy link directly while the worker stays awake. That saves a selection for each message here,
 * and the kernel's call into epoll for each packet.
 */
final class HotLink {
    static final int READS_TO_HEAT = 4;
    static final int PASSES_PER_SELECT = 16;

    /** A read of this many bytes takes about as long as an empty pass, so it brings the others' turn as much closer. */
    private static final int BYTES_PER_PASS = 2048;
    /** Others' reads count double, so the link cools once they make up more than a third of all. */
    private static final int RIVAL_WEIGHT = 2;

    private static final int RIVALRY_TO_COOL = 8;

    private @Nullable TcpLink link;
    private @Nullable TcpLink lastReader;
    private int streak;
    private int rivalry;
    private int passes;

    boolean isSet() {
        return link != null;
    }

    int poll() {
        TcpLink hot = link;
        if (hot == null) {
            return 0;
        }
        int bytes = hot.read();
        passes = Math.min(PASSES_PER_SELECT, passes + 1 + bytes / BYTES_PER_PASS);
        if (bytes == 0) {
            return 0;
        }
        rivalry = Math.max(0, rivalry - 1);
        return 1;
    }

    /** Returns true once for every few passes. */
    boolean isTurnOfOthers() {
        if (passes < PASSES_PER_SELECT) {
            return false;
        }
        passes = 0;
        return true;
    }

    /** Notes that the selector led to bytes on {@code reader}, which is still open. */
    void selected(TcpLink reader) {
        if (link != null) {
            // Ask again at once, or the others could never show that they are as busy.
            passes = PASSES_PER_SELECT;
            rivalry += RIVAL_WEIGHT;
            if (rivalry >= RIVALRY_TO_COOL) {
                cool();
            }
            return;
        }
        streak = reader == lastReader ? streak + 1 : 1;
        lastReader = reader;
        if (streak >= READS_TO_HEAT) {
            link = reader;
            reader.readBySelector(false);
        }
    }

    /** Gives the link back to the selector. */
    void cool() {
        if (link != null) {
            link.readBySelector(true);
            link = null;
        }
        streak = 0;
        rivalry = 0;
    }

    void forget(TcpLink closed) {
        if (closed == link) {
            link = null;
            cool();
        }
        if (closed == lastReader) {
            lastReader = null;
        }
    }
}
