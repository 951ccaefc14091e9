package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.core.link.Channel;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.wire.Expose;
import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import dev.weft.spi.RemoteMemoryLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The peer's regions that the current link reaches by itself, and the gets and puts that go that way. Whatever the link
 * declines or loses is repeated by frames, which also give every refusal its reason.
 */
final class Windows {
    /** Changed on the worker only. */
    private final Map<Long, Window> byKey = new ConcurrentHashMap<>();

    /** Those that the peer wants back, and that are still open. */
    private final List<Window> retracting = new ArrayList<>(0);

    private final ArrayDeque<DirectAccess> done = new ArrayDeque<>(0);
    private final ArrayDeque<DirectAccess> declined = new ArrayDeque<>(0);
    private final EventLoop loop;
    private final Slots slots;
    private final Outbox outbox;
    private final Answers answers;
    private final LinkNotes notes;
    private final MutableCounters counters;
    private final SessionHooks session;

    /** The one that was used last, which saves a look-up. */
    private @Nullable Window recent;

    /** How many accesses a link is working on. */
    private int inLink;

    private long moved;
    private boolean hasPeerEnded;

    private static final class Window {
        final Lane lane;
        final Expose region;
        final RemoteMemoryLink.Window opened;
        int users;

        Window(Lane lane, Expose region, RemoteMemoryLink.Window opened) {
            this.lane = lane;
            this.region = region;
            this.opened = opened;
        }

        boolean allows(DirectAccess access) {
            return region.access() != (access.isGet() ? Access.WRITE : Access.READ)
                    && access.offset() >= 0
                    && access.offset() <= region.size() - access.bytes.capacity()
                    && !lane.channel.isClosed();
        }
    }

    Windows(
            EventLoop loop,
            Slots slots,
            Outbox outbox,
            Answers answers,
            LinkNotes notes,
            MutableCounters counters,
            SessionHooks session) {
        this.loop = loop;
        this.slots = slots;
        this.outbox = outbox;
        this.answers = answers;
        this.notes = notes;
        this.counters = counters;
        this.session = session;
    }

    /** Returns a get or a put for {@link #start}, or null if the region has no window. Any thread. */
    @Nullable
    DirectAccess prepare(int kind, long key, long offset, ByteBuffer bytes) {
        boolean isOpen = (loop.isCurrentThread() ? find(key) : byKey.get(key)) != null;
        return isOpen && bytes.capacity() > 0 ? new DirectAccess(kind, key, offset, bytes) : null;
    }

    /** Starts an access that has a slot. Any thread. */
    void start(DirectAccess access) {
        if (loop.isCurrentThread()) {
            access.run();
        } else {
            // If the worker has stopped, the end of the session has failed all that have a slot.
            loop.execute(access);
        }
    }

    void onExposed(Lane lane, Expose region) throws ProtocolException {
        RemoteMemoryLink link = lane.channel.remoteMemory();
        if (link == null || byKey.containsKey(region.key()) || byKey.size() >= Exposures.MOST) {
            throw new ProtocolException("the peer exposed a region twice, too many, or on a link that has no such way");
        }
        if (hasPeerEnded || retracting.size() >= Exposures.MOST) {
            return;
        }
        try {
            link.attach(region.descriptor(), region.size(), region.access())
                    .ifPresent(opened -> byKey.put(region.key(), new Window(lane, region, opened)));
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

    /** Says that the peer serves nothing more, so that later accesses must fail. */
    void onPeerEnded() {
        hasPeerEnded = true;
        List.copyOf(byKey.keySet()).forEach(this::onRetract);
    }

    /** Starts nothing more on a link that is being left. Closing the link will close its windows. */
    void onNewLane() {
        byKey.clear();
        retracting.clear();
        recent = null;
    }

    /** Says that all earlier links are closed at this end, and will be at the other before it reads on. */
    void onFenced() {
        for (Request request : inLink == 0 ? List.<Request>of() : slots.all()) {
            if (request instanceof DirectAccess access) {
                access.onDeclined();
            }
        }
    }

    /** Returns whether a link may be using a buffer of the application's. */
    boolean isBorrowing() {
        return inLink > 0;
    }

    /** Returns whether no access is left that the end of the stream must wait for. */
    boolean isSettled() {
        return inLink == 0 && declined.isEmpty();
    }

    /** Returns a number that rises with all that links have moved. */
    long moved() {
        return moved;
    }

    /** Completes futures unless the application has paused, which runs its code, and repeats what there is room for. */
    void serve(Receiver receiver) {
        for (int i = retracting.size() - 1; i >= 0; i--) {
            if (retracting.get(i).users == 0) {
                release(retracting.remove(i));
            }
        }
        // Accesses that the application starts meanwhile wait for the next round, so that none can starve the worker.
        for (int left = done.size(); left > 0 && !receiver.isPaused(); left--) {
            answers.onMoved(done.remove());
        }
        while (!declined.isEmpty() && outbox.hasRoomToRepeat()) {
            answers.repeat(declined.remove());
        }
    }

    /** Completes what has moved, and leaves the rest to be failed, once no link is borrowing. */
    void discard() {
        onNewLane();
        onFenced();
        declined.forEach(access -> access.isDirect = false);
        declined.clear();
        while (!done.isEmpty()) {
            answers.onMoved(done.remove());
        }
    }

    private @Nullable Window find(long key) {
        Window window = recent;
        if (window == null || window.region.key() != key) {
            window = byKey.get(key);
            recent = window;
        }
        return window;
    }

    private void release(Window window) {
        if (!window.lane.channel.isClosed()) {
            window.opened.close();
            confirmRetraction(window.region.key());
        }
    }

    private void confirmRetraction(long key) {
        // A peer that does not read them takes its region back by itself.
        if (!notes.isSwamped()) {
            notes.add(Frame.RETRACTED, new Subject(key)::encode);
        }
    }

    /** A get or a put that tries a window first. */
    final class DirectAccess extends Request.OfBytes implements Runnable, RemoteMemoryLink.Completion {
        /** Set while a link works on it. */
        private @Nullable Window window;

        private DirectAccess(int kind, long key, long offset, ByteBuffer bytes) {
            super(slots, loop, kind, key, offset, bytes);
        }

        @Override
        public void run() {
            if (result.isDone()) {
                return;
            }
            try {
                isDirect = true;
                Window through = outbox.isFinished() ? null : find(key());
                if (through != null && through.allows(this)) {
                    enter(through);
                } else {
                    declined.add(this);
                }
                session.wake();
            } catch (RuntimeException | Error e) {
                isDirect = window != null;
                session.onFault(e);
            }
        }

        @Override
        public void onDone() {
            Window through = leave();
            if (through != null) {
                int written = isGet() ? 0 : bytes.capacity();
                counters.messagesSent++;
                counters.bytesSent += written;
                through.lane.onMovedDirectly(written, bytes.capacity() - written);
                moved += bytes.capacity();
                done.add(this);
            }
        }

        @Override
        public void onDeclined() {
            if (leave() != null) {
                declined.add(this);
            }
        }

        private void enter(Window through) {
            window = through;
            through.users++;
            inLink++;
            if (isGet()) {
                through.opened.read(offset(), bytes, this);
            } else {
                through.opened.write(offset(), bytes, this);
            }
        }

        private @Nullable Window leave() {
            Window through = window;
            if (through != null) {
                window = null;
                through.users--;
                inLink--;
                session.wake();
            }
            return through;
        }
    }
}
