package dev.weft.ib;

import dev.weft.Access;
import dev.weft.linux.Libc;
import dev.weft.spi.BufferKinds;
import dev.weft.spi.MemoryRange;
import dev.weft.spi.RemoteMemoryLink;
import dev.weft.verbs.MemoryRegion;
import dev.weft.verbs.MemoryWindow;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The regions that one link's peer can reach. The key of a registration would work for every link of the adapter, so no
 * registration allows remote access. Each segment of a region gets a memory window instead, which is bound to this
 * link's queue pair. Windows are made and closed in the background, and bound through the send queue.
 */
final class Exposures {
    private static final int MOST_SEGMENTS = RemoteMemoryLink.MAX_DESCRIPTOR_SIZE / RemoteRegion.PART_SIZE - 1;

    /** What the peer of a region that may only be written reads to finish a put. It is always zero. */
    private static final ByteBuffer READABLE = ByteBuffer.allocateDirect(1).asReadOnlyBuffer();

    private final Adapter adapter;
    private final SendWindow sends;
    private final Runnable requestService;
    private final Consumer<IOException> failLink;
    /** Those whose windows may be open. */
    private final Set<Exposed> all = new LinkedHashSet<>();

    private final ArrayDeque<Exposed> toBind = new ArrayDeque<>(0);
    private int bindsUnderWay;

    /** After {@code requestService} has run, {@link #addRequests} is due. */
    Exposures(Adapter adapter, SendWindow sends, Runnable requestService, Consumer<IOException> failLink) {
        this.adapter = adapter;
        this.sends = sends;
        this.requestService = requestService;
        this.failLink = failLink;
    }

    Optional<RemoteMemoryLink.Exposure> expose(MemoryRange memory, Access access, Consumer<byte[]> onReady) {
        if (!adapter.offersWindows()
                || memory.mapsFile()
                || memory.segments().size() > MOST_SEGMENTS
                || memory.segments().stream().anyMatch(BufferKinds::isInArena)) {
            return Optional.empty();
        }
        List<Segment> segments = new ArrayList<>();
        memory.segments().forEach(bytes -> segments.add(pin(bytes, access)));
        if (access == Access.WRITE) {
            segments.add(pin(READABLE, Access.READ));
        }
        Exposed exposed = new Exposed(segments, onReady);
        all.add(exposed);
        exposed.prepare();
        return Optional.of(exposed);
    }

    private Segment pin(ByteBuffer bytes, Access access) {
        long address = Libc.addressOf(bytes);
        Registration ofBlock = adapter.blocks.find(address, bytes.capacity(), !adapter.limits.checksWindowBounds());
        return new Segment(
                ofBlock != null ? ofBlock : new Registration(adapter, bytes), address, bytes.capacity(), access);
    }

    /** Adds the binds that there is room for, and returns whether some are left. */
    boolean addRequests() {
        while (!toBind.isEmpty() && sends.hasFreeSlot()) {
            if (toBind.element().bindNext()) {
                toBind.remove();
            }
        }
        return !toBind.isEmpty();
    }

    boolean isEmpty() {
        return all.isEmpty();
    }

    boolean isBinding() {
        return bindsUnderWay > 0;
    }

    /** Closes all windows before it returns, and says whether that worked. If it is binding, stop the pair first. */
    boolean closeWindows() {
        boolean allClosed = true;
        for (Exposed exposed : all) {
            allClosed &= exposed.closeWindows();
        }
        return allClosed;
    }

    /** Ends them all, once the peer can reach nothing. */
    void discard() {
        toBind.clear();
        List.copyOf(all).forEach(Exposed::end);
    }

    private record Segment(Registration registration, long address, int length, Access access) {}

    private final class Exposed implements RemoteMemoryLink.Exposure, SendWindow.Waiter {
        private final List<Segment> segments;
        private final Consumer<byte[]> onReady;
        private final CompletableFuture<Void> revoked = new CompletableFuture<>();
        // Guarded by this, since the background makes and closes windows.
        private final List<MemoryWindow> windows = new ArrayList<>();
        private boolean isShut;

        private int posted;
        private int bound;
        private boolean isRevoking;
        private boolean hasEnded;

        Exposed(List<Segment> segments, Consumer<byte[]> onReady) {
            this.segments = segments;
            this.onReady = onReady;
        }

        void prepare() {
            CompletableFuture.allOf(segments.stream()
                            .map(segment -> segment.registration.region)
                            .toArray(CompletableFuture<?>[]::new))
                    .thenApplyAsync(registered -> makeWindows(), adapter.device.background)
                    .whenComplete((made, failure) -> onWorker(() -> onPrepared(failure == null && made)));
        }

        private boolean makeWindows() {
            try {
                for (Segment segment : segments) {
                    addWindow(segment.registration.region.join());
                }
                return true;
            } catch (VerbsException e) {
                onWorker(() -> adapter.onWindowFailed(e));
                return false;
            }
        }

        private synchronized void addWindow(MemoryRegion region) throws VerbsException {
            if (!isShut) {
                windows.add(region.createWindow());
            }
        }

        private void onPrepared(boolean isMade) {
            if (isRevoking || hasEnded) {
                return;
            }
            if (isMade) {
                toBind.add(this);
                requestService.run();
            } else {
                revoke();
            }
        }

        /** Returns whether that was the last. */
        synchronized boolean bindNext() {
            Segment segment = segments.get(posted);
            int offset = (int) (segment.address - segment.registration.address);
            sends.bind(windows.get(posted), offset, segment.length, segment.access, this);
            bindsUnderWay++;
            return ++posted == segments.size();
        }

        @Override
        public void onRequestDone() {
            bindsUnderWay--;
            bound++;
            if (hasEnded) {
                return;
            }
            if (isRevoking && bound == posted) {
                closeInBackground();
            } else if (bound == segments.size()) {
                onReady.accept(describe().pack());
            }
        }

        private synchronized RemoteRegion describe() {
            List<RemoteRegion.Part> parts = new ArrayList<>();
            long start = 0;
            for (Segment segment : segments) {
                int key = windows.get(parts.size()).remoteKey();
                parts.add(new RemoteRegion.Part(start, segment.address, key, segment.length));
                start += segment.length;
            }
            return new RemoteRegion(parts);
        }

        @Override
        public CompletableFuture<Void> revoke() {
            if (hasEnded) {
                return CompletableFuture.completedFuture(null);
            }
            if (!isRevoking) {
                isRevoking = true;
                toBind.remove(this);
                if (bound == posted) {
                    closeInBackground();
                }
            }
            return revoked;
        }

        private void closeInBackground() {
            adapter.device.background.execute(() -> {
                boolean isClosed = closeWindows();
                onWorker(() -> {
                    if (isClosed) {
                        end();
                    } else if (!hasEnded) {
                        failLink.accept(new IOException(adapter.name() + " cannot close a memory window"));
                    }
                });
            });
        }

        synchronized boolean closeWindows() {
            isShut = true;
            windows.forEach(Teardown::close);
            return windows.stream().noneMatch(MemoryWindow::isOpen);
        }

        void end() {
            if (!hasEnded) {
                hasEnded = true;
                all.remove(this);
                // Not here: it may run the application's code, and this may be the middle of a link's close.
                revoked.completeAsync(() -> null, adapter.device.background);
                segments.forEach(segment -> segment.registration.release());
            }
        }

        private void onWorker(Runnable task) {
            adapter.environment.worker().execute(task);
        }
    }
}
