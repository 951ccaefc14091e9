package dev.weft.verbs;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * An object of the library. Using it after {@link #close}, or closing it before the resources that were made from it,
 * throws {@link IllegalStateException}.
 */
public abstract class Resource implements AutoCloseable {
    // Keeps a forgotten region's buffer from being collected while the adapter can still write to it.
    private static final Set<Resource> OPEN = ConcurrentHashMap.newKeySet();

    final Verbs verbs;
    private final List<Resource> parents;
    private long pointer;
    private int users;

    /** Takes over one {@link #retain} of each parent. */
    Resource(Verbs verbs, long pointer, Resource... parents) {
        this.verbs = verbs;
        this.pointer = pointer;
        this.parents = List.of(parents);
        OPEN.add(this);
    }

    /** Returns whether it has not been closed. */
    public final boolean isOpen() {
        return pointer != 0;
    }

    /**
     * Destroys it. Closing twice is harmless.
     *
     * @throws UncheckedIOException if the library refuses; it then stays open
     */
    @Override
    public final void close() {
        synchronized (this) {
            if (pointer == 0) {
                return;
            }
            if (users > 0) {
                throw new IllegalStateException(
                        "cannot close this " + getClass().getSimpleName() + ": " + users + " resources still use it");
            }
            try {
                destroy(pointer);
            } catch (VerbsException e) {
                throw new UncheckedIOException(e);
            }
            pointer = 0;
        }
        OPEN.remove(this);
        parents.forEach(Resource::release);
    }

    abstract void destroy(long pointer) throws VerbsException;

    final long pointer() {
        long current = pointer;
        if (current == 0) {
            throw new IllegalStateException("this " + getClass().getSimpleName() + " is closed");
        }
        return current;
    }

    private synchronized void retain() {
        pointer();
        users++;
    }

    private synchronized void release() {
        users--;
    }

    /** Makes a resource while its parents are kept open, also against other threads. */
    static <T extends Resource> T make(Maker<T> maker, Resource... parents) throws VerbsException {
        int retained = 0;
        try {
            for (; retained < parents.length; retained++) {
                parents[retained].retain();
            }
            T made = maker.make(parents);
            retained = 0;
            return made;
        } finally {
            while (retained > 0) {
                parents[--retained].release();
            }
        }
    }

    interface Maker<T> {
        T make(Resource[] parents) throws VerbsException;
    }
}
