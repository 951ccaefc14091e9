package dev.weft.core.session;

import dev.weft.core.loop.EventLoop;
import dev.weft.core.wire.OperationRecords;
import dev.weft.spi.RemoteMemoryLink;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The gets and puts that links carry by themselves. Large ones are cut into pieces, each for the lane that would finish it
 * first. What a link declines or loses is repeated by frames, which also give every refusal its reason.
 *
 * <p>A write on a lost link may land until the owner has closed its end. The owner does that before it reads the repeat,
 * which follows the {@code DROP} of a rail or the attaching of a new lane.
 */
final class DirectAccesses {
    private static final int PIECE_AMONG_LANES = 256 << 10;

    /** Even a lone lane gets pieces, so that a rail can join a long access and a cut does not cost all of it. */
    private static final int PIECE_ALONE = 8 << 20;

    private static final int MOST_PIECES_IN_FLIGHT = 8;

    /** Accesses that have bytes left to hand out. They take turns, so that a large one delays no other. */
    private final ArrayDeque<DirectAccess> waiting = new ArrayDeque<>(0);

    private final ArrayDeque<DirectAccess> done = new ArrayDeque<>(0);
    private final ArrayDeque<DirectAccess> declined = new ArrayDeque<>(0);
    private final EventLoop loop;
    private final DirectLanes lanes;
    private final Slots slots;
    private final Outbox outbox;
    private final Answers answers;
    private final MutableCounters counters;
    private final SessionHooks session;
    private int piecesInLinks;
    private long moved;
    private long resumed;
    private boolean isRefusing;

    DirectAccesses(
            EventLoop loop,
            DirectLanes lanes,
            Slots slots,
            Outbox outbox,
            Answers answers,
            MutableCounters counters,
            SessionHooks session) {
        this.loop = loop;
        this.lanes = lanes;
        this.slots = slots;
        this.outbox = outbox;
        this.answers = answers;
        this.counters = counters;
        this.session = session;
    }

    /** Returns a get or a put for {@link #start}, or null if the region has no window. Any thread. */
    @Nullable
    DirectAccess prepare(int kind, long key, long offset, ByteBuffer bytes) {
        List<DirectLane> all = lanes.all();
        for (int i = 0; i < all.size() && bytes.capacity() > 0; i++) {
            Windows windows = all.get(i).windows;
            if (loop.isCurrentThread() ? windows.find(key) != null : windows.has(key)) {
                return new DirectAccess(kind, key, offset, bytes);
            }
        }
        return null;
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

    /** Says that the peer serves nothing new, so that later accesses must fail. Those that have begun go on. */
    void onPeerEnded() {
        isRefusing = true;
    }

    /** Returns whether a link may be using a buffer of the application's. */
    boolean isBorrowing() {
        return piecesInLinks > 0;
    }

    /** Returns whether no access is left that the end of the stream must wait for. */
    boolean isSettled() {
        return piecesInLinks == 0 && waiting.isEmpty() && declined.isEmpty();
    }

    /** Returns how many records have had the flag {@link OperationRecords#RESUMED}. */
    long resumed() {
        return resumed;
    }

    /** Returns a number that rises with all that links have moved, of what a close waits for. */
    long moved() {
        return moved + lanes.movedAfterEnd();
    }

    /** Hands out pieces, completes futures unless the application has paused, and repeats what there is room for. */
    void serve(Receiver receiver) {
        lanes.update();
        spread();
        // Accesses that the application starts meanwhile wait for the next round, so that none can starve the worker.
        for (int left = done.size(); left > 0 && !receiver.isPaused(); left--) {
            answers.onMoved(done.remove());
        }
        while (!declined.isEmpty() && outbox.hasRoomToRepeat()) {
            // A repeat may write frames, and SETTLED must not be among them before the access has been counted.
            DirectAccess access = declined.element();
            answers.repeat(access);
            declined.remove();
            resumed += access.isResumed && access.hasEntered ? 1 : 0;
        }
    }

    /** Completes what has moved, and leaves the rest to be failed. Only once no link is borrowing. */
    void discard() {
        isRefusing = true;
        lanes.discard();
        waiting.clear();
        declined.clear();
        while (!done.isEmpty()) {
            answers.onMoved(done.remove());
        }
        slots.all().forEach(request -> request.isDirect = false);
    }

    /** A link may move a piece inside the call, so the work of one round is bounded. */
    private void spread() {
        for (int left = waiting.size() + MOST_PIECES_IN_FLIGHT; left > 0 && !waiting.isEmpty(); left--) {
            DirectAccess access = waiting.element();
            if (!access.handOut()) {
                return;
            }
            waiting.remove();
            if (access.hasBytesLeft()) {
                waiting.add(access);
            }
            session.wake();
        }
    }

    /** A get or a put that tries the links first. */
    final class DirectAccess extends Request.OfBytes implements Runnable {
        private int handedOut;
        private int openPieces;

        // The range that holds all that has not moved.
        private int missingFrom = Integer.MAX_VALUE;
        private int missingTo;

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
                isResumed = !isRefusing;
                if (isRefusing) {
                    giveUpRest();
                } else if ((!waiting.isEmpty() && !isSmall()) || !handOut() || hasBytesLeft()) {
                    waiting.add(this);
                }
                session.wake();
            } catch (RuntimeException | Error e) {
                session.onFault(e);
            }
        }

        boolean isSmall() {
            return bytes.capacity() <= OperationRecords.MAX_INLINE;
        }

        private boolean hasBytesLeft() {
            return handedOut < bytes.capacity();
        }

        /** Gives the next piece to a lane, or the rest to the frames. Returns false if the best lane has no room yet. */
        private boolean handOut() {
            List<DirectLane> all = lanes.all();
            int most = all.size() > 1 ? PIECE_AMONG_LANES : PIECE_ALONE;
            int length = Math.min(most, bytes.capacity() - handedOut);
            DirectLane best = length == 0 || outbox.isFinished() ? null : choose(all, length);
            if (best == null) {
                giveUpRest();
                return true;
            }
            long room = Math.min(
                    (long) most * MOST_PIECES_IN_FLIGHT, all.size() > 1 ? best.bytesPerTick() : Long.MAX_VALUE);
            if (!isSmall()) {
                if (best.inFlight() >= room) {
                    return false;
                }
                length = (int) Math.min(length, room / 2);
            }
            new Piece(this, best, Objects.requireNonNull(best.windows.find(key())), length).start();
            return true;
        }

        private @Nullable DirectLane choose(List<DirectLane> all, int length) {
            DirectLane best = null;
            for (int i = 0; i < all.size(); i++) {
                DirectLane lane = all.get(i);
                Windows.Window window = lane.isUsable() ? lane.windows.find(key()) : null;
                if (window != null
                        && window.allows(this)
                        && (best == null || lane.nanosToMove(length) < best.nanosToMove(length))) {
                    best = lane;
                }
            }
            return best;
        }

        private void giveUpRest() {
            if (hasBytesLeft()) {
                miss(handedOut, bytes.capacity());
                handedOut = bytes.capacity();
                settle();
            }
        }

        private void miss(int from, int to) {
            missingFrom = Math.min(missingFrom, from);
            missingTo = Math.max(missingTo, to);
        }

        private void settle() {
            if (openPieces > 0 || hasBytesLeft()) {
                return;
            }
            int size = bytes.capacity();
            if (missingTo == 0) {
                counters.messagesSent++;
                counters.bytesSent += isGet() ? 0 : size;
                done.add(this);
            } else {
                int kept = size - (missingTo - missingFrom);
                counters.bytesSent += isGet() ? 0 : kept;
                counters.bytesReceived += isGet() ? kept : 0;
                narrow(missingFrom, missingTo - missingFrom);
                handedOut = bytes.capacity();
                declined.add(this);
            }
        }
    }

    /** The part of an access that one link moves. */
    private final class Piece implements RemoteMemoryLink.Completion {
        private final DirectAccess access;
        private final DirectLane lane;
        private final Windows.Window window;
        private final int from;
        private final int length;
        private boolean isListed;
        private boolean isOver;

        Piece(DirectAccess access, DirectLane lane, Windows.Window window, int length) {
            this.access = access;
            this.lane = lane;
            this.window = window;
            this.from = access.handedOut;
            this.length = length;
        }

        void start() {
            ByteBuffer part = length == access.bytes.capacity() ? access.bytes : access.bytes.slice(from, length);
            long offset = access.offset() + from;
            access.handedOut += length;
            access.openPieces++;
            piecesInLinks++;
            window.users++;
            lane.onStarted(length);
            try {
                if (access.isGet()) {
                    window.opened.read(offset, part, this);
                } else {
                    window.opened.write(offset, part, this);
                }
            } finally {
                isListed = !isOver && lane.unfinished.add(this);
            }
        }

        @Override
        public void onDone() {
            end(true);
        }

        @Override
        public void onDeclined() {
            end(false);
        }

        private void end(boolean hasMoved) {
            if (isOver) {
                return;
            }
            isOver = true;
            if (isListed) {
                lane.unfinished.remove(this);
            }
            access.openPieces--;
            piecesInLinks--;
            window.users--;
            lane.onEnded(length, hasMoved);
            try {
                if (hasMoved) {
                    count();
                } else {
                    access.miss(from, from + length);
                }
                access.settle();
                session.wake();
            } catch (OutOfMemoryError e) {
                session.onFault(e);
            }
        }

        private void count() {
            moved += length;
            lane.lane.onMovedDirectly(access.isGet() ? 0 : length, access.isGet() ? length : 0);
            if (!access.isSmall()) {
                lanes.onBulk(lane, length);
            }
        }
    }
}
