package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.Region;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.Atomics;
import dev.weft.core.memory.Span;
import dev.weft.spi.MemoryRange;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Memory that one session's peer may use. What the {@link Region} methods do not cover is for the worker's thread. */
final class SharedRegion implements Region {
    final Access access;
    final Atomics atomics;
    final ReadOnlyFuture<Void> ended;

    private final long key;
    private final long size;
    private final EventLoop loop;
    private final Consumer<Throwable> onFault;
    /** For each get or put that is under way, what cuts it short. */
    private final Set<Runnable> users = new LinkedHashSet<>();

    /** Null once it has ended, so that a region which the application keeps does not keep the memory. */
    private volatile @Nullable Span memory;

    private volatile @Nullable MemoryRange range;

    /** One for the frames, and one for each link that may still reach the memory by itself. */
    private final AtomicInteger holds = new AtomicInteger(1);

    private final AtomicBoolean hasFramesEnded = new AtomicBoolean();
    private volatile boolean isClosed;

    SharedRegion(EventLoop loop, long key, MemoryRange range, Access access, Consumer<Throwable> onFault) {
        this.loop = loop;
        this.key = key;
        this.range = range;
        this.memory = new Span(range.segments().toArray(ByteBuffer[]::new));
        this.size = range.size();
        this.access = access;
        this.atomics = range.mapsFile() ? Atomics.IN_FILE : Atomics.IN_MEMORY;
        this.onFault = onFault;
        this.ended = new ReadOnlyFuture<>(loop);
    }

    @Override
    public long key() {
        return key;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public CompletableFuture<Void> close() {
        isClosed = true;
        if (!loop.offer(this::stopUsers)) {
            end();
        }
        return ended;
    }

    Span memory() {
        return Objects.requireNonNull(memory);
    }

    /** Returns its bytes for a link, or null if it is closed. */
    @Nullable
    MemoryRange range() {
        return isClosed ? null : range;
    }

    /** Puts off the end until {@link #letGo}, even past the end of the session. */
    void hold() {
        holds.incrementAndGet();
    }

    /** Any thread. */
    void letGo() {
        if (loop.isCurrentThread() || !loop.offer(this::dropHold)) {
            dropHold();
        }
    }

    boolean isClosed() {
        return isClosed;
    }

    void addUser(Runnable stop) {
        users.add(stop);
    }

    void removeUser(Runnable stop) {
        users.remove(stop);
        if (isClosed && users.isEmpty()) {
            end();
        }
    }

    /** Says that the session is over, so that nothing touches the memory. */
    void discard() {
        isClosed = true;
        users.clear();
        end();
    }

    private void stopUsers() {
        try {
            List.copyOf(users).forEach(Runnable::run);
        } catch (RuntimeException | Error e) {
            onFault.accept(e);
        }
        if (users.isEmpty()) {
            end();
        }
    }

    private void end() {
        if (!hasFramesEnded.getAndSet(true)) {
            dropHold();
        }
    }

    private void dropHold() {
        if (holds.decrementAndGet() == 0) {
            memory = null;
            range = null;
            ended.succeed();
        }
    }
}
