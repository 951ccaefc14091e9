package dev.weft.shm;

import dev.weft.Access;
import dev.weft.linux.Libc;
import dev.weft.spi.RemoteMemoryLink.Completion;
import dev.weft.spi.RemoteMemoryLink.Window;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The peer's regions that one link has mapped, and the gets and puts on them. These run in batches, which share one pass
 * through the {@link Gate} and one check for a fault. Worker's thread only.
 */
final class MappedWindows {
    private static final int MAX_COPIES_PER_POLL = 64;
    private static final int MAX_BYTES_PER_POLL = 256 * 1024;

    private final int owner;
    private final MemoryFile gateFile;
    private final PeerMapping gateMapping;
    private final Gate gate;
    private final Runnable onWork;
    private final Set<Mapped> open = new HashSet<>();
    private final ArrayDeque<Copy> waiting = new ArrayDeque<>();
    private final ArrayDeque<Copy> spare = new ArrayDeque<>();
    private final List<Copy> batch = new ArrayList<>(MAX_COPIES_PER_POLL);
    private boolean isClosed;

    /** Maps the gate of process {@code owner}. {@code onWork} runs when {@link #poll} becomes due. */
    MappedWindows(int owner, MemoryFile gateFile, Runnable onWork) throws IOException {
        this.owner = owner;
        this.gateFile = gateFile;
        this.onWork = onWork;
        int descriptor = gateFile.open(owner, true, Gate.SIZE);
        try {
            Locks.take(descriptor, 0);
            gateMapping = PeerMapping.of(descriptor, 0, Gate.SIZE, true);
        } finally {
            Libc.close(descriptor);
        }
        gate = new Gate(gateMapping.viewAt(0));
    }

    Window attach(Grant grant, long size, Access access) throws IOException {
        if (!grant.gate().equals(gateFile)) {
            throw new IOException("it names another gate than the link's");
        }
        PeerMapping mapping = PeerMapping.of(grant.block(), owner, grant.offset(), size, access != Access.READ);
        Mapped window = new Mapped(grant, mapping, size, access);
        open.add(window);
        return window;
    }

    boolean hasWork() {
        return !waiting.isEmpty();
    }

    /** Moves a bounded number of bytes, and returns for how many accesses. One that is not finished goes to the back. */
    int poll() {
        for (int bytes = 0; bytes < MAX_BYTES_PER_POLL && batch.size() < MAX_COPIES_PER_POLL && hasWork(); ) {
            Copy copy = waiting.remove();
            batch.add(copy);
            bytes += Math.min(copy.left(), MAX_BYTES_PER_POLL);
        }
        try {
            copyBatch();
            Faults.raisePending();
        } catch (RuntimeException | InternalError e) {
            // One of the application's buffers maps a truncated file, or its arena is closed. Frames will tell which.
            batch.forEach(copy -> copy.isDeclined = true);
        } finally {
            gate.leave();
        }
        int count = batch.size();
        for (int i = 0; i < count && !isClosed; i++) {
            settle(batch.get(i));
        }
        batch.clear();
        return count;
    }

    /** Forgets the accesses under way. Call it once. */
    void close() {
        isClosed = true;
        waiting.clear();
        List.copyOf(open).forEach(Mapped::close);
        gateMapping.close();
    }

    private void copyBatch() {
        Mapped entered = null;
        boolean isAllowed = false;
        for (int i = 0; i < batch.size(); i++) {
            Copy copy = batch.get(i);
            Mapped window = Objects.requireNonNull(copy.window);
            if (!window.equals(entered)) {
                entered = window;
                isAllowed = window.isOpen && gate.enter(window.slot, window.serial);
            }
            if (isAllowed) {
                copy.step(window.mapping);
            } else {
                copy.isDeclined = true;
            }
        }
    }

    private void settle(Copy copy) {
        if (!copy.isDeclined && copy.left() > 0) {
            waiting.add(copy);
            return;
        }
        Completion completion = Objects.requireNonNull(copy.completion);
        boolean isDeclined = copy.isDeclined;
        copy.window = null;
        copy.bytes = null;
        copy.completion = null;
        if (spare.size() < MAX_COPIES_PER_POLL) {
            spare.push(copy);
        }
        if (isDeclined) {
            completion.onDeclined();
        } else {
            completion.onDone();
        }
    }

    /** One get or put. It is used again for a later one. */
    private static final class Copy {
        @Nullable
        Mapped window;

        @Nullable
        ByteBuffer bytes;

        @Nullable
        Completion completion;

        long offset;
        int moved;
        boolean isPut;
        boolean isDeclined;

        int left() {
            return Objects.requireNonNull(bytes).capacity() - moved;
        }

        void step(PeerMapping mapping) {
            ByteBuffer own = Objects.requireNonNull(bytes);
            ByteBuffer view = mapping.viewAt(offset + moved);
            int index = PeerMapping.indexOf(offset + moved);
            int length = Math.min(Math.min(left(), view.capacity() - index), MAX_BYTES_PER_POLL);
            if (isPut) {
                view.put(index, own, moved, length);
            } else {
                own.put(moved, view, index, length);
            }
            moved += length;
        }
    }

    private final class Mapped implements Window {
        final int slot;
        final long serial;
        final PeerMapping mapping;
        boolean isOpen = true;

        private final long size;
        private final Access access;

        Mapped(Grant grant, PeerMapping mapping, long size, Access access) {
            this.slot = grant.slot();
            this.serial = grant.serial();
            this.mapping = mapping;
            this.size = size;
            this.access = access;
        }

        @Override
        public void read(long offset, ByteBuffer into, Completion completion) {
            start(false, offset, into, completion);
        }

        @Override
        public void write(long offset, ByteBuffer from, Completion completion) {
            start(true, offset, from, completion);
        }

        private void start(boolean isPut, long offset, ByteBuffer bytes, Completion completion) {
            if (isClosed) {
                return;
            }
            // Weft has checked this too, but a put through a read-only mapping would crash the JVM.
            if (access == (isPut ? Access.READ : Access.WRITE) || offset < 0 || offset > size - bytes.capacity()) {
                completion.onDeclined();
                return;
            }
            Copy copy = spare.isEmpty() ? new Copy() : spare.pop();
            copy.window = this;
            copy.bytes = bytes;
            copy.completion = completion;
            copy.offset = offset;
            copy.moved = 0;
            copy.isPut = isPut;
            copy.isDeclined = false;
            waiting.add(copy);
            onWork.run();
        }

        @Override
        public void close() {
            if (isOpen) {
                isOpen = false;
                open.remove(this);
                mapping.close();
            }
        }
    }
}
