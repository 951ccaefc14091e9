package dev.weft.core.session;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** Frames about the regions that one link reaches by itself. They are lost with that link, as those ways are. */
final class LinkNotes {
    private final ArrayDeque<Note> line = new ArrayDeque<>(0);
    private final Lane lane;
    private final SessionHooks session;

    private record Note(int type, Supplier<byte[]> body) {}

    LinkNotes(Lane lane, SessionHooks session) {
        this.lane = lane;
        this.session = session;
    }

    /** Returns whether the peer has left so many unread that no more should be caused. */
    boolean isSwamped() {
        return line.size() > 4 * Exposures.MOST;
    }

    void add(int type, Supplier<byte[]> body) {
        line.add(new Note(type, body));
        session.wake();
    }

    /** Writes what the link takes. The lanes share one batch, so it must be empty, and is so again afterwards. */
    void write() {
        if (line.isEmpty()) {
            return;
        }
        try {
            while (!line.isEmpty() && lane.isReady()) {
                Note note = line.remove();
                lane.writeControl(note.type, note.body.get());
            }
        } finally {
            lane.flush();
        }
    }
}
