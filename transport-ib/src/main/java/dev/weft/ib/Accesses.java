package dev.weft.ib;

import dev.weft.linux.Libc;
import dev.weft.spi.BufferKinds;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.spi.RemoteMemoryLink.Completion;
import dev.weft.verbs.MemoryRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One link's gets and puts, as RDMA reads and writes. They take turns a piece at a time, and only a few pieces are under
 * way, because messages wait behind them in the same send queue. A buffer that is not registered is copied through a
 * bounce buffer.
 *
 * <p>An adapter may acknowledge a write that has not reached memory yet, and a message through another adapter could then
 * overtake it. So a put ends with a read of one byte, which is answered only after the writes before it have landed.
 */
final class Accesses implements SendWindow.Waiter {
    static final int PIECE_SIZE = Buffers.BOUNCE_SIZE;
    static final int MOST_BYTES_UNDER_WAY = 8 * PIECE_SIZE;

    private static final class Access {
        final RemoteRegion remote;
        final long offset;
        final ByteBuffer bytes;
        final boolean isRead;
        final Completion completion;

        @Nullable
        Registration registration;
        /** Where the buffer starts in its registration. */
        int start;

        int requested;
        int piecesUnderWay;
        boolean isProbed;
        boolean isDeclined;

        Access(RemoteRegion remote, long offset, ByteBuffer bytes, boolean isRead, Completion completion) {
            this.remote = remote;
            this.offset = offset;
            this.bytes = bytes;
            this.isRead = isRead;
            this.completion = completion;
        }

        boolean hasMore() {
            return !isDeclined && (requested < bytes.capacity() || needsProbe());
        }

        boolean needsProbe() {
            return !isRead && !isProbed && requested == bytes.capacity();
        }

        void unpin() {
            if (registration != null) {
                registration.release();
                registration = null;
            }
        }
    }

    /**
     * One request, for {@code length} bytes at {@code index} of the access's buffer. A bounced read may be wider: it then
     * moves {@code moved} bytes, and those that are wanted start at {@code skip}. The read that ends a put has no length.
     */
    private record Piece(Access access, int index, int length, int bounce, int skip, int moved, long mark) {}

    private final Adapter adapter;
    private final SendWindow sends;
    private final Runnable requestService;
    private final Share bounces;
    private final ReadMark marks = new ReadMark();
    private final long registerFrom;
    private final int mostPieces;
    private final int mostReads;
    private final Set<Access> registering = new HashSet<>(0);
    private final ArrayDeque<Access> ready = new ArrayDeque<>(0);
    private final ArrayDeque<Piece> underWay = new ArrayDeque<>(0);
    private int bytesUnderWay;
    private int readsUnderWay;
    private boolean isStopped;

    /**
     * After {@code requestService} has run, {@link #addRequests} is due.
     *
     * @param mostReads how many the pair allows at a time; one more would stall the whole send queue
     */
    Accesses(Adapter adapter, SendWindow sends, int mostPieces, int mostReads, Runnable requestService) {
        this.adapter = adapter;
        this.sends = sends;
        this.mostPieces = mostPieces;
        this.mostReads = mostReads;
        this.requestService = requestService;
        bounces = new Share(adapter, adapter.buffers.bounces);
        registerFrom = adapter.environment.settings().get(IbSettings.LEND_THRESHOLD);
    }

    RemoteMemoryLink.Window open(RemoteRegion remote) {
        return new RemoteMemoryLink.Window() {
            @Override
            public void read(long offset, ByteBuffer into, Completion completion) {
                start(new Access(remote, offset, into, true, completion));
            }

            @Override
            public void write(long offset, ByteBuffer from, Completion completion) {
                start(new Access(remote, offset, from, false, completion));
            }

            @Override
            public void close() {}
        };
    }

    private void start(Access access) {
        if (isStopped) {
            return;
        }
        ByteBuffer bytes = access.bytes;
        boolean isLarge = bytes.capacity() >= registerFrom;
        boolean canPin = bytes.isDirect() && !BufferKinds.isInArena(bytes);
        long address = canPin ? Libc.addressOf(bytes) : 0;
        Registration pinned = canPin ? adapter.blocks.find(address, bytes.capacity(), false) : null;
        if (pinned == null && bytes.isDirect() && BufferKinds.mapsFile(bytes)) {
            access.completion.onDeclined();
            return;
        }
        if (pinned == null && canPin && isLarge) {
            pinned = new Registration(adapter, bytes);
        }
        access.registration = pinned;
        access.start = pinned == null ? 0 : (int) (address - pinned.address);
        if (pinned != null && isLarge && !pinned.region.isDone()) {
            awaitRegistration(access, pinned);
        } else {
            enqueue(access);
        }
    }

    private void awaitRegistration(Access access, Registration pinned) {
        registering.add(access);
        pinned.region.whenComplete((made, failure) -> adapter.environment
                .worker()
                .execute(() -> {
                    if (registering.remove(access)) {
                        enqueue(access);
                    }
                }));
    }

    private void enqueue(Access access) {
        ready.add(access);
        requestService.run();
    }

    /** Adds the pieces that there is room for, and returns whether some are left. */
    boolean addRequests() {
        while (!ready.isEmpty() && hasRoomFor(ready.element())) {
            Access access = ready.element();
            if (!addPiece(access)) {
                break;
            }
            ready.remove();
            if (access.hasMore()) {
                ready.add(access);
            } else {
                finishIfOver(access);
            }
        }
        return !ready.isEmpty();
    }

    private boolean hasRoomFor(Access access) {
        return sends.hasFreeSlot()
                && underWay.size() < mostPieces
                && bytesUnderWay < MOST_BYTES_UNDER_WAY
                && (readsUnderWay < mostReads || !(access.isRead || access.needsProbe()));
    }

    /** Returns false if it must wait for a bounce buffer. */
    private boolean addPiece(Access access) {
        if (access.needsProbe()) {
            addProbe(access);
            return true;
        }
        long offset = access.offset + access.requested;
        RemoteRegion.Part part = access.remote.partAt(offset);
        int at = (int) (offset - part.start());
        int left = Math.min(access.bytes.capacity() - access.requested, part.length() - at);
        MemoryRegion region = access.registration == null ? null : access.registration.ready();
        if (region != null && !(access.isRead && left < ReadMark.SIZE)) {
            addInPlace(access, region, part, at, fit(access, left, PIECE_SIZE));
            return true;
        }
        int room = bounces.room();
        if (room > 0) {
            addBounced(access, part, at, fit(access, left, room));
        }
        return room > 0;
    }

    private void addProbe(Access access) {
        RemoteRegion.Part part = access.remote.readable();
        sends.probe(part.address(), part.key(), this);
        underWay.add(new Piece(access, 0, 0, Share.NONE, 0, 0, 0));
        readsUnderWay++;
        access.isProbed = true;
        access.piecesUnderWay++;
    }

    private static int fit(Access access, int left, int room) {
        return access.isRead && left >= ReadMark.SIZE ? ReadMark.fit(left, room) : Math.min(left, room);
    }

    private void addInPlace(Access access, MemoryRegion region, RemoteRegion.Part part, int at, int length) {
        int index = access.requested;
        long mark = access.isRead ? marks.put(access.bytes, index, length) : 0;
        add(new Piece(access, index, length, Share.NONE, 0, length, mark), region, access.start + index, part, at);
    }

    private void addBounced(Access access, RemoteRegion.Part part, int at, int length) {
        // A read must have room for its mark, so a shorter one takes its neighbours along.
        int moved = access.isRead ? Math.max(length, ReadMark.SIZE) : length;
        int from = Math.min(at, part.length() - moved);
        int bounce = bounces.take();
        ByteBuffer memory = bounces.memory(bounce);
        int offset = bounces.offset(bounce);
        if (from < 0 || (!access.isRead && !copy(access.bytes, access.requested, memory, offset, length))) {
            bounces.give(bounce);
            access.isDeclined = true;
            return;
        }
        long mark = access.isRead ? marks.put(memory, offset, moved) : 0;
        Piece piece = new Piece(access, access.requested, length, bounce, at - from, moved, mark);
        add(piece, bounces.region(bounce), offset, part, from);
    }

    private void add(Piece piece, MemoryRegion region, int offset, RemoteRegion.Part part, int at) {
        Access access = piece.access;
        if (access.isRead) {
            sends.read(region, offset, piece.moved, part.address() + at, part.key(), this);
            readsUnderWay++;
        } else {
            sends.write(region, offset, piece.moved, part.address() + at, part.key(), this);
        }
        underWay.add(piece);
        bytesUnderWay += piece.moved;
        access.requested += piece.length;
        access.piecesUnderWay++;
    }

    /** Returns false if the application's buffer cannot be used. Weft then finds out why, and tells it. */
    private static boolean copy(ByteBuffer source, int from, ByteBuffer target, int to, int length) {
        try {
            target.put(to, source, from, length);
            return true;
        } catch (RuntimeException arenaIsClosedOrConfined) {
            return false;
        }
    }

    @Override
    public void onRequestDone() throws IOException {
        if (isStopped) {
            return;
        }
        Piece piece = Objects.requireNonNull(underWay.peek());
        Access access = piece.access;
        boolean wasDeclined = access.isDeclined;
        if (access.isRead) {
            land(piece);
        }
        if (access.isRead || piece.length == 0) {
            readsUnderWay--;
        }
        underWay.remove();
        bounces.give(piece.bounce);
        bytesUnderWay -= piece.moved;
        access.piecesUnderWay--;
        if (access.isDeclined && !wasDeclined) {
            ready.remove(access);
        }
        finishIfOver(access);
    }

    private void land(Piece piece) throws IOException {
        Access access = piece.access;
        boolean isBounced = piece.bounce != Share.NONE;
        ByteBuffer memory = isBounced ? bounces.memory(piece.bounce) : access.bytes;
        int offset = isBounced ? bounces.offset(piece.bounce) : piece.index;
        if (ReadMark.remains(piece.mark, memory, offset, piece.moved)) {
            throw new IOException("the driver reported an RDMA read as done, but its last bytes never came");
        }
        if (isBounced && !copy(memory, offset + piece.skip, access.bytes, piece.index, piece.length)) {
            access.isDeclined = true;
        }
    }

    private void finishIfOver(Access access) {
        if (access.hasMore() || access.piecesUnderWay > 0) {
            return;
        }
        access.unpin();
        if (access.isDeclined) {
            access.completion.onDeclined();
        } else {
            access.completion.onDone();
        }
    }

    /** Returns whether the adapter may be working on one. */
    boolean isUnderWay() {
        return !underWay.isEmpty();
    }

    /** Starts and completes nothing more. */
    void stop() {
        isStopped = true;
        registering.forEach(Access::unpin);
        registering.clear();
        ready.stream().filter(access -> access.piecesUnderWay == 0).forEach(Access::unpin);
        ready.clear();
    }

    /** Follows {@link #stop}, and the destruction of the pair. */
    void releaseAll() {
        for (Piece piece : underWay) {
            bounces.give(piece.bounce);
            piece.access.unpin();
        }
        underWay.clear();
        bounces.close();
    }
}
