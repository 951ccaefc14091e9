package dev.weft.shm;

import dev.weft.linux.Errno;
import dev.weft.linux.Libc;
import dev.weft.linux.Region;
import dev.weft.spi.RemoteMemoryLink.Exposure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The regions that one link lets its peer map: the owner's side of a {@link Gate}. Worker's thread only. */
final class Grants {
    private static final long FIRST_WAIT_MICROS = 50;
    private static final long LONGEST_WAIT_MICROS = 50_000;

    private final MemoryFile file;
    private final Region region;
    private final Gate gate;
    private final List<Granted> slots = new ArrayList<>();

    /** The link, and each revocation that waits for the peer. The last one releases the gate. */
    private final AtomicInteger users = new AtomicInteger(1);

    private long lastSerial;

    Grants() throws IOException {
        file = MemoryFile.create(Gate.SIZE);
        try {
            region = Region.map(file.descriptor(), 0, Gate.SIZE, Libc.MAP_SHARED);
        } catch (Errno e) {
            file.close();
            throw e;
        }
        gate = new Gate(region.buffer());
    }

    Optional<Exposure> expose(SharedBlock block, long offset, Consumer<byte[]> onReady) {
        int slot = 0;
        while (slot < slots.size() && !slots.get(slot).revoked.isDone()) {
            slot++;
        }
        if (slot == Gate.SLOTS) {
            return Optional.empty();
        }
        Granted granted = new Granted(slot);
        if (slot == slots.size()) {
            slots.add(granted);
        } else {
            slots.set(slot, granted);
        }
        gate.open(slot, ++lastSerial);
        onReady.accept(new Grant(file, slot, lastSerial, block.file, offset).encode());
        return Optional.of(granted);
    }

    /** Revokes all of them. Call it once. */
    void close() {
        slots.forEach(Granted::shut);
        release();
    }

    private void release() {
        if (users.decrementAndGet() == 0) {
            region.close();
            file.close();
        }
    }

    private boolean isPeerAlive() {
        try {
            return Locks.holder(file.descriptor(), 0) != Locks.NOBODY;
        } catch (Errno e) {
            return true;
        }
    }

    /** It need not keep the block reachable: the peer's own mapping keeps the pages, which nothing else will use. */
    private final class Granted implements Exposure {
        private final int slot;
        private final CompletableFuture<Void> revoked = new CompletableFuture<>();
        private boolean isShut;

        Granted(int slot) {
            this.slot = slot;
        }

        @Override
        public CompletableFuture<Void> revoke() {
            shut();
            return revoked;
        }

        void shut() {
            if (!isShut) {
                isShut = true;
                gate.shut(slot);
                users.incrementAndGet();
                awaitPeer(FIRST_WAIT_MICROS);
            }
        }

        /** Looks until the peer has left. It needs no worker, which may have ended by then. */
        private void awaitPeer(long micros) {
            if (gate.isInside(slot) && isPeerAlive()) {
                CompletableFuture.delayedExecutor(micros, TimeUnit.MICROSECONDS)
                        .execute(() -> awaitPeer(Math.min(2 * micros, LONGEST_WAIT_MICROS)));
            } else {
                release();
                revoked.complete(null);
            }
        }
    }
}
