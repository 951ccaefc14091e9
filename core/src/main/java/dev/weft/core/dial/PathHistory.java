package dev.weft.core.dial;

import dev.weft.core.path.Candidate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The paths on which one session has made no progress. They may pass a handshake and still drop its messages. */
final class PathHistory {
    private static final int REMEMBERED = 16;

    /** The one that failed longest ago comes first. */
    private final List<Candidate> stalled = new ArrayList<>(0);

    void onStalled(Candidate path) {
        forget(path);
        stalled.add(path);
        if (stalled.size() > REMEMBERED) {
            stalled.remove(0);
        }
    }

    void forget(Candidate path) {
        stalled.removeIf(path::isSamePath);
    }

    /** Returns an order that puts these paths last, and keeps the others as they are. */
    Comparator<Candidate> stalledLast() {
        return Comparator.comparingInt(path -> {
            int index = stalled.size() - 1;
            while (index >= 0 && !stalled.get(index).isSamePath(path)) {
                index--;
            }
            return index;
        });
    }
}
