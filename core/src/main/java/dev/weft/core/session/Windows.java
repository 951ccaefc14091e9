package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.core.link.Channel;
import dev.weft.core.wire.Expose;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import dev.weft.spi.RemoteMemoryLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The peer's regions that one link reaches by itself. */
final class Windows {
    /** Changed on the worker only. */
    private final Map<Long, Window> byKey = new ConcurrentHashMap<>();

    /** Those that the peer wants back, and that are still open. */
    private final List<Window> retracting = new ArrayList<>(0);

    private final RemoteMemoryLink link;
    private final LinkNotes notes;

    /** The one that was used last, which saves a look-up. */
    private @Nullable Window recent;

    static final class Window {
        final RemoteMemoryLink.Window opened;
        private final Expose region;

        /** How many pieces the link is moving through it. */
        int users;

        private Window(Expose region, RemoteMemoryLink.Window opened) {
            this.region = region;
            this.opened = opened;
        }

        boolean allows(Request.OfBytes access) {
            return region.access() != (access.isGet() ? Access.WRITE : Access.READ)
                    && access.offset() >= 0
                    && access.offset() <= region.size() - access.bytes.capacity();
        }
    }

    Windows(RemoteMemoryLink link, LinkNotes notes) {
        this.link = link;
        this.notes = notes;
    }

    /** Any thread. */
    boolean has(long key) {
        return byKey.containsKey(key);
    }

    @Nullable
    Window find(long key) {
        Window window = recent;
        if (window == null || window.region.key() != key) {
            window = byKey.get(key);
            recent = window;
        }
        return window;
    }

    void onExposed(Expose region) throws ProtocolException {
        if (byKey.containsKey(region.key()) || byKey.size() >= Exposures.MOST) {
            throw new ProtocolException("the peer exposed a region twice, or too many");
        }
        if (retracting.size() >= Exposures.MOST) {
            return;
        }
        try {
            link.attach(region.descriptor(), region.size(), region.access())
                    .ifPresent(opened -> byKey.put(region.key(), new Window(region, opened)));
        } catch (IOException e) {
            throw new ProtocolException("the peer exposed a region wrongly: " + Channel.describe(e));
        }
    }

    void onRetract(long key) {
        Window window = byKey.remove(key);
        recent = null;
        if (window != null) {
            retracting.add(window);
        } else {
            confirmRetraction(key);
        }
    }

    /** Closes those that the peer wants back, unless they are in use. */
    void release() {
        for (int i = retracting.size() - 1; i >= 0; i--) {
            if (retracting.get(i).users == 0) {
                Window window = retracting.remove(i);
                window.opened.close();
                confirmRetraction(window.region.key());
            }
        }
    }

    private void confirmRetraction(long key) {
        // A peer that does not read them takes its region back by itself.
        if (!notes.isSwamped()) {
            notes.add(Frame.RETRACTED, new Subject(key)::encode);
        }
    }
}
