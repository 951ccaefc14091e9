package dev.weft.core.dial;

import dev.weft.core.path.Candidate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/** The paths to one peer on which a session has made no progress. They may pass a handshake and still drop messages. */
final class PathHistory {
    private static final int REMEMBERED = 16;

    /** The one that failed longest ago comes first. */
    private final List<Candidate> stalled = new ArrayList<>(0);

    void onStalled(Candidate path) {
        stalled.removeIf(path::isSamePath);
        stalled.add(path);
        if (stalled.size() > REMEMBERED) {
            stalled.remove(0);
        }
    }

    void forget(Candidate path) {
        stalled.removeIf(path::isSameWire);
    }

    /** Returns an order that puts these paths last, behind others on their wires, and keeps the rest as they are. */
    Comparator<Candidate> stalledLast() {
        return Comparator.<Candidate>comparingInt(path -> lastIndexOf(path::isSameWire))
                .thenComparingInt(path -> lastIndexOf(path::isSamePath));
    }

    private int lastIndexOf(Predicate<Candidate> matches) {
        int index = stalled.size() - 1;
        while (index >= 0 && !matches.test(stalled.get(index))) {
            index--;
        }
        return index;
    }
}
